#include "taper/optim/fields.h"

#include "taper/optim/step_plan.h"

namespace torch::optim::detail {

void Fields::optional(const char* key, double& value) {
  if (output_ != nullptr) output_->write(key, value);
  if (is_reading() && input_->contains(key)) {
    value = input_->get<std::optional<double>>(key).value_or(value);
  }
}

void Fields::buffer(const char* key, Tensor& tensor, bool is_optional) {
  if (param_ == nullptr) {
    const bool is_present = output_ != nullptr ? tensor.defined() : input_->contains(key);
    if (is_present || !is_optional) (*this)(key, tensor);
    return;
  }
  if (!tensor.defined()) return;
  if (tensor.sizes() != param_->sizes() || tensor.is_complex() != param_->is_complex() ||
      tensor.layout() != param_->layout()) {
    input_->fail(key, str("is ", tensor.toString(), tensor.sizes(), " but its parameter is ",
                          param_->toString(), param_->sizes()));
  }
  const ScalarType own = param_->scalar_type();
  tensor = tensor.to(param_->device(), tensor.scalar_type() == own ? own : state_type(*param_));
}

void Fields::flat(const char* key, Tensor& tensor) {
  param_ == nullptr ? buffer(key, tensor, /*is_optional=*/true) : fit_flat(key, tensor);
}

void Fields::flat(const char* key, std::deque<Tensor>& tensors) {
  if (output_ != nullptr) {
    output_->write(key, std::vector(tensors.begin(), tensors.end()));
  } else if (param_ != nullptr) {
    for (Tensor& tensor : tensors) fit_flat(key, tensor);
  } else if (input_->contains(key)) {
    tensors = input_->get<std::optional<std::deque<Tensor>>>(key).value_or(std::deque<Tensor>());
  }
}

void Fields::fit_flat(const char* key, Tensor& tensor) const {
  if (!tensor.defined()) return;
  int64_t elements = 0;
  for (const Tensor& param : group_) elements += param.numel() * (param.is_complex() ? 2 : 1);
  if (tensor.dim() > 0 && tensor.numel() != elements) {
    input_->fail(key, str("has ", tensor.numel(), " elements but the parameters have ", elements));
  }
  tensor = tensor.to(param_->device());
}

void Fields::fixed(const char* key, bool value, bool is_moot) {
  if (output_ != nullptr) output_->write(key, value);
  if (is_reading() && !is_moot && input_->contains(key) && input_->get<bool>(key) != value) {
    input_->fail(key, str("is ", value ? "false" : "true", ", which this optimizer cannot follow"));
  }
}

void Fields::unlisted(const char* base) const {
  TORCH_CHECK_NOT_IMPLEMENTED(param_ != nullptr, base,
                              ": to be saved and loaded, your subclass must override "
                              "serialize(OutputArchive&) const and serialize(InputArchive&)");
}

}  // namespace torch::optim::detail
