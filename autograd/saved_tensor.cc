#include "taper/autograd/saved_tensor.h"

#include "taper/aten/core/grad_mode.h"
#include "taper/autograd/history.h"

namespace torch::autograd {

void SavedTensor::save(const Tensor& tensor) {
  if (!tensor.defined()) return;
  data_ = alias_of(tensor);
  version_ = tensor.impl().version();
}

void SavedTensor::save_copy(const Tensor& tensor) {
  data_ = tensor.detach().clone();
  version_ = data_.impl().version();
}

void SavedTensor::release() {
  released_ = released_ || data_.defined();
  data_.reset();
}

Tensor SavedTensor::as_constant(const Node& owner, const char* name) const {
  TORCH_CHECK(!released_, "backward: Trying to backward through the graph a second time, but ",
              owner.name(), " has freed its saved '", name,
              "'; pass retain_graph = true to the earlier call");
  TORCH_CHECK(!data_.defined() || data_.impl().version() == version_, "backward: '", name, "' (",
              data_.toString(), data_.sizes(), "), saved for ", owner.name(),
              ", has been modified by an inplace operation (version ", data_._version(),
              ", saved at ", version_, "); clone it before writing to it");
  return data_;
}

Tensor SavedTensor::with_history(const Node& owner, const char* name, const Edge& history) const {
  Tensor value = as_constant(owner, name);
  if (!GradMode::is_enabled() || !history.is_valid()) return value;
  value = alias_of(value);
  attach(value, history);
  return value;
}

Tensor SavedTensor::as_output(Node& owner, const char* name, uint32_t output_nr) const {
  if (!GradMode::is_enabled()) return as_constant(owner, name);
  return with_history(owner, name, {intrusive_ptr<Node>::reclaim_copy(&owner), output_nr});
}

void SavedTensors::save(TensorList tensors) {
  for (const Tensor& tensor : tensors) saved_.emplace_back().save(tensor);
}

void SavedTensors::release() {
  for (SavedTensor& saved : saved_) saved.release();
}

variable_list SavedTensors::as_constant(const Node& owner, const char* name) const {
  variable_list values;
  for (const SavedTensor& saved : saved_) values.push_back(saved.as_constant(owner, name));
  return values;
}

variable_list SavedTensors::as_input(const Node& owner, const char* name, size_t first_edge) const {
  variable_list values;
  for (const SavedTensor& saved : saved_)
    values.push_back(saved.as_input(owner, name, first_edge++));
  return values;
}

}  // namespace torch::autograd
