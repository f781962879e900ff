#include "taper/aten/ops/loss/gradients.h"

#include <cmath>

#include "taper/aten/ops/loss/ops.gen.h"
#include "taper/aten/ops/loss/shapes.h"
#include "taper/aten/ops/pointwise/ops.gen.h"
#include "taper/aten/ops/reduction/composites.h"

namespace at::gradients {
namespace {

// A class loss is linear in the log-probabilities, so a gradient of ones yields its coefficients.
Tensor coefficients(const Tensor& grad, IntArrayRef sizes, const Tensor& target,
                    const Tensor& weight, int64_t reduction, int64_t ignore_index,
                    double label_smoothing) {
  const Tensor ones = at::ones_like(grad, compute_type(grad.scalar_type()));
  return internal::nll_backward(ones, sizes, target, weight, reduction, ignore_index,
                                label_smoothing);
}

Tensor seeded(const Tensor& slopes, const Tensor& grad) {
  const Tensor seed = composite::widened(grad);
  return slopes * at::where(slopes == 0, 0, seed.dim() > 0 ? seed.unsqueeze(1) : seed);
}

}  // namespace

Tensor squared_error(const Tensor& grad, const Tensor& self, const Tensor& target, double divisor) {
  // The mean of nothing has an empty gradient, whose own derivatives must not divide by zero.
  return internal::scaled_difference(self, target, grad, divisor > 0 ? 2 / divisor : 0);
}

Tensor nll(const Tensor& grad, IntArrayRef sizes, const Tensor& target, const Tensor& weight,
           int64_t reduction, int64_t ignore_index, double label_smoothing) {
  return seeded(coefficients(grad, sizes, target, weight, reduction, ignore_index, label_smoothing),
                grad);
}

Tensor cross_entropy(const Tensor& grad, const Tensor& self, const Tensor& target,
                     const Tensor& weight, int64_t reduction, int64_t ignore_index,
                     double label_smoothing) {
  const int64_t dim = shape::class_dim(self.dim());
  const Tensor slopes =
      coefficients(grad, self.sizes(), target, weight, reduction, ignore_index, label_smoothing);
  const Tensor idle = (self == -INFINITY).all(dim, true) | (slopes == 0).all(dim, true);
  const Tensor seed = at::where(idle, 0, seeded(slopes, grad));
  return seed - at::where(idle, 0, composite::widened(self)).softmax(dim) * seed.sum(dim, true);
}

}  // namespace at::gradients
