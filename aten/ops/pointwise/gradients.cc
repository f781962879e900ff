#include "taper/aten/ops/pointwise/gradients.h"

#include "taper/aten/ops/pointwise/ops.gen.h"

namespace at::gradients {

Tensor scaled(const Tensor& grad, const Scalar& factor) {
  return factor.toDouble() == 1 ? grad : grad * factor;
}

Tensor negated(const Tensor& grad, const Scalar& factor) { return grad * -factor.toDouble(); }

Tensor share_of_larger(const Tensor& grad, const Tensor& self, const Tensor& other) {
  // The share is a step function of the two operands, so they have no part in higher derivatives.
  return internal::share_of_larger(grad, self.detach(), other.detach());
}

Tensor power_rule(const Tensor& grad, const Tensor& base, const Scalar& exponent) {
  const double power = exponent.toDouble();
  // The general rule would multiply zero by the infinite inverse of a zero base.
  if (power == 0) return at::zeros_like(grad);
  return grad * power * (power == 2 ? base : base.pow(power - 1));
}

}  // namespace at::gradients
