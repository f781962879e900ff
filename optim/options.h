#pragma once

#include <memory>
#include <utility>

#include "taper/serialize/serialize.h"

namespace torch::optim {
namespace detail {
class Fields;
}  // namespace detail

/// The settings of one parameter group.
class OptimizerOptions {
 public:
  OptimizerOptions() = default;
  OptimizerOptions(const OptimizerOptions&) = default;
  OptimizerOptions& operator=(const OptimizerOptions&) = default;
  virtual ~OptimizerOptions() = default;

  /// Makes a copy of the same type. `OptimizerCloneableOptions` provides it.
  virtual std::unique_ptr<OptimizerOptions> clone() const;

  /// The learning rate. Options that a scheduler is to drive must provide this and `set_lr`.
  virtual double get_lr() const;
  /// Changes the learning rate.
  virtual void set_lr(double lr);

  /// Takes from the optimizer's `defaults` whatever was not set here, when a group is added.
  virtual void inherit_from(const OptimizerOptions& /*defaults*/) {}
  /// Throws if a value is out of range, when a group is added.
  virtual void check_values() const {}

  /// Saves and loads the settings. The built-in classes provide both through `list_fields`.
  virtual void serialize(torch::serialize::OutputArchive& archive) const;
  virtual void serialize(torch::serialize::InputArchive& archive);
  virtual void list_fields(detail::Fields& fields);
};

/// The base of an optimizer's options, which copies them as a `Derived`.
template <class Derived>
class OptimizerCloneableOptions : public OptimizerOptions {
 public:
  std::unique_ptr<OptimizerOptions> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

/// An option that knows whether it was set, so a group can choose even the value it starts with.
template <class T>
class Inheritable {
 public:
  Inheritable(T initial) : value_(initial), initial_(std::move(initial)) {}

  const T& get() const { return value_; }
  T& get() { return value_; }

  void set(T value) {
    value_ = std::move(value);
    is_set_ = true;
  }

  /// Takes the value of `fallback`, unless this one was set or was changed through `get`.
  void inherit(const Inheritable& fallback) {
    if (!is_set_ && value_ == initial_) *this = fallback;
  }

 private:
  T value_, initial_;
  bool is_set_ = false;
};

}  // namespace torch::optim

/// Is `TORCH_ARG` for an option that a group inherits from its optimizer unless it sets it.
#define TAPER_INHERITABLE_ARG(T, name)                     \
 public:                                                   \
  auto name(T new_##name) -> decltype(*this) {             \
    name##_.set(std::move(new_##name));                    \
    return *this;                                          \
  }                                                        \
  const T& name() const noexcept { return name##_.get(); } \
  T& name() noexcept { return name##_.get(); }             \
                                                           \
 private:                                                  \
  ::torch::optim::Inheritable<T> name##_
