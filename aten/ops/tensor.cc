#include "taper/aten/ops/tensor.h"

namespace at {

Tensor& Tensor::operator=(const Tensor& source) && { return copy_(source); }
Tensor& Tensor::operator=(Tensor&& source) && { return copy_(source); }
Tensor& Tensor::operator=(const Scalar& value) && { return fill_(value); }

Tensor Tensor::operator-() const { return neg(); }
Tensor Tensor::operator~() const { return bitwise_not(); }
Tensor& Tensor::operator+=(const Tensor& other) { return add_(other); }
Tensor& Tensor::operator+=(const Scalar& other) { return add_(other); }
Tensor& Tensor::operator-=(const Tensor& other) { return sub_(other); }
Tensor& Tensor::operator-=(const Scalar& other) { return sub_(other); }
Tensor& Tensor::operator*=(const Tensor& other) { return mul_(other); }
Tensor& Tensor::operator*=(const Scalar& other) { return mul_(other); }
Tensor& Tensor::operator/=(const Tensor& other) { return div_(other); }
Tensor& Tensor::operator/=(const Scalar& other) { return div_(other); }
Tensor& Tensor::operator&=(const Tensor& other) { return bitwise_and_(other); }
Tensor& Tensor::operator|=(const Tensor& other) { return bitwise_or_(other); }
Tensor& Tensor::operator^=(const Tensor& other) { return bitwise_xor_(other); }

DeprecatedTypeProperties& Tensor::type() const {
  return getDeprecatedTypeProperties(impl().backend(), scalar_type());
}

Tensor Tensor::detach() const { return alias_of(*this); }

const VariableHooks& Tensor::autograd(const char* op) const {
  defined_impl(op);
  return VariableHooks::get(op);
}

Tensor Tensor::tensor_data() const { return autograd("tensor_data").tensor_data(*this); }
Tensor Tensor::data() const { return autograd("data").variable_data(*this); }
Tensor Tensor::variable_data() const { return autograd("variable_data").variable_data(*this); }

void Tensor::set_data(const Tensor& new_data) const {
  autograd("set_data").set_data(*this, new_data);
}

bool Tensor::is_view() const { return defined() && autograd("is_view").is_view(*this); }
Tensor Tensor::_base() const { return autograd("_base").base(*this); }
int64_t Tensor::_version() const { return autograd("_version").version(*this); }
const std::string& Tensor::name() const { return autograd("name").name(*this); }

Tensor& Tensor::detach_() const {
  autograd("detach_").detach_(*this);
  return const_cast<Tensor&>(*this);
}

const Tensor& Tensor::set_requires_grad(bool requires_grad) const {
  autograd("set_requires_grad").set_requires_grad(*this, requires_grad);
  return *this;
}

const Tensor& Tensor::requires_grad_(bool requires_grad) const {
  TORCH_CHECK(requires_grad || autograd("requires_grad_").is_leaf(*this),
              "requires_grad_: you can only change requires_grad flags of leaf variables; use "
              "detach() for a tensor without history");
  return set_requires_grad(requires_grad);
}

bool Tensor::is_leaf() const { return autograd("is_leaf").is_leaf(*this); }

const intrusive_ptr<torch::autograd::Node>& Tensor::grad_fn() const {
  return autograd("grad_fn").grad_fn(*this);
}

int64_t Tensor::output_nr() const { return autograd("output_nr").output_nr(*this); }

// Programs ask this of parameters that were never made, such as the bias of a layer without one.
const Tensor& Tensor::grad() const { return defined() ? autograd("grad").grad(*this) : *this; }

Tensor& Tensor::mutable_grad() const { return autograd("mutable_grad").mutable_grad(*this); }
void Tensor::retain_grad() const { autograd("retain_grad").retain_grad(*this); }
bool Tensor::retains_grad() const { return autograd("retains_grad").retains_grad(*this); }
void Tensor::remove_hook(unsigned id) const { autograd("remove_hook").remove_hook(*this, id); }

void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph, bool create_graph,
                      std::optional<TensorList> inputs) const {
  TORCH_CHECK(!inputs || !inputs->empty(),
              "backward: 'inputs' argument to backward cannot be empty");
  autograd("backward")
      .backward(*this, gradient, retain_graph, create_graph, inputs.value_or(TensorList()));
}

Tensor Tensor::_fw_grad(uint64_t level) const {
  return autograd("_fw_grad").tangent(*this, static_cast<int64_t>(level));
}

// LibTorch's flag says who is calling. The result is the same.
void Tensor::_set_fw_grad(const Tensor& tangent, uint64_t level, bool /*is_inplace_op*/) const {
  autograd("_set_fw_grad").set_tangent(*this, tangent, static_cast<int64_t>(level));
}

Tensor Tensor::_fw_primal(int64_t level) const {
  return autograd("_fw_primal").primal(*this, level);
}

Tensor _make_dual(const Tensor& primal, const Tensor& tangent, int64_t level) {
  Tensor dual = primal.clone();
  dual._set_fw_grad(tangent, level);
  return dual;
}

std::tuple<Tensor, Tensor> _unpack_dual(const Tensor& dual, int64_t level) {
  return {dual._fw_primal(level), dual._fw_grad(level)};
}

}  // namespace at
