#include "taper/aten/ops/tensor.h"

#include "taper/aten/ops/views.h"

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

Tensor Tensor::data() const {
  Tensor result = detach();
  result.unsafeGetTensorImpl()->unshare_version();
  return result;
}

void Tensor::set_data(const Tensor& new_data) const {
  TensorImpl& self = defined_impl("set_data");
  const TensorImpl& source = new_data.defined_impl("set_data");
  TORCH_CHECK(self.layout() == source.layout(), "set_data: cannot give a ", self.layout(),
              " tensor ", source.layout(), " data");
  TORCH_CHECK(!requires_grad() || new_data.is_floating_point() || new_data.is_complex(),
              "set_data: data set to a tensor that requires gradients must be floating point or "
              "complex dtype, but got ",
              source.scalar_type());
  self.set_data(source);
  self.set_base(nullptr, ViewOrigin::kDefault);
  note_reshaped(*this);
}

Tensor Tensor::_base() const {
  TORCH_CHECK(is_view(), "_base: Can't get base of non-view Tensor");
  return Tensor(impl().base());
}

const VariableHooks& Tensor::autograd(const char* op) const {
  defined_impl(op);
  return VariableHooks::get(op);
}

Tensor& Tensor::detach_() const {
  autograd("detach_").detach_(*this);
  return const_cast<Tensor&>(*this);
}

const Tensor& Tensor::set_requires_grad(bool requires_grad) const {
  autograd("set_requires_grad").set_requires_grad(*this, requires_grad);
  return *this;
}

const Tensor& Tensor::requires_grad_(bool requires_grad) const {
  TORCH_CHECK(requires_grad || is_leaf(),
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

}  // namespace at
