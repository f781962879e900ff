#pragma once

#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "taper/optim/options.h"
#include "taper/serialize/serialize.h"

namespace torch::optim::detail {

/// Takes the list of an optimizer's options or state, and writes them, reads them, or fits them to
/// their parameter. The keys are Python's.
class Fields {
 public:
  explicit Fields(torch::serialize::OutputArchive& archive) : output_(&archive) {}
  explicit Fields(const torch::serialize::InputArchive& archive) : input_(&archive) {}
  /// Fits what was read from `source` to `param`, which is one of `group`.
  Fields(const torch::serialize::InputArchive& source, const Tensor& param, TensorList group)
      : input_(&source), param_(&param), group_(group) {}

  /// A plain value.
  template <class T>
  void operator()(const char* key, T& value) {
    if (output_ != nullptr) output_->write(key, IValue(value));
    if (is_reading()) value = input_->get<T>(key);
  }
  template <class T>
  void operator()(const char* key, Inheritable<T>& option) {
    (*this)(key, option.get());
  }
  /// One that Python may leave out, or give as None.
  void optional(const char* key, double& value);

  /// A tensor of the parameter's sizes. One that `is_optional` is left out while it is undefined.
  void buffer(const char* key, Tensor& tensor, bool is_optional = false);
  /// Optional tensors that are about the whole group: one number, or all its elements as a vector.
  void flat(const char* key, Tensor& tensor);
  void flat(const char* key, std::deque<Tensor>& tensors);

  /// A switch of Python's that is always `value` here. Unless it is `moot`, a file must agree.
  void fixed(const char* key, bool value, bool is_moot = false);

  /// Throws, for a class that lists nothing and has no `serialize` of its own.
  void unlisted(const char* base) const;

 private:
  bool is_reading() const { return input_ != nullptr && param_ == nullptr; }
  void fit_flat(const char* key, Tensor& tensor) const;

  torch::serialize::OutputArchive* output_ = nullptr;
  const torch::serialize::InputArchive* input_ = nullptr;
  const Tensor* param_ = nullptr;
  TensorList group_;
};

}  // namespace torch::optim::detail
