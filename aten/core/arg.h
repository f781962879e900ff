#pragma once

#include <utility>

/// Declares an option `name` of type `T`: a chaining setter, getters, and the field `name_`.
/// It ends at the field, so `TORCH_ARG(bool, bias) = true;` gives a default and leaves the
/// following members private.
#define TORCH_ARG(T, name)                                 \
 public:                                                   \
  auto name(const T& new_##name) -> decltype(*this) {      \
    this->name##_ = new_##name;                            \
    return *this;                                          \
  }                                                        \
  auto name(T&& new_##name) -> decltype(*this) {           \
    this->name##_ = std::move(new_##name);                 \
    return *this;                                          \
  }                                                        \
  const T& name() const noexcept { return this->name##_; } \
  T& name() noexcept { return this->name##_; }             \
                                                           \
 private:                                                  \
  T name##_
