#include "taper/aten/ops/loss/gradients.h"

#include <cmath>

#include "taper/aten/ops/loss/ops.gen.h"
#include "taper/aten/ops/loss/shapes.h"
#include "taper/aten/ops/pointwise/ops.gen.h"
#include "taper/aten/ops/reduction/composites.h"

namespace at::gradients {

Tensor squared_error(const Tensor& grad, const Tensor& self, const Tensor& target, double divisor) {
  return internal::scaled_difference(self, target, grad, 2 / divisor);
}

Tensor nll(const Tensor& grad, IntArrayRef sizes, const Tensor& target, const Tensor& weight,
           int64_t reduction, int64_t ignore_index, double label_smoothing) {
  // The loss is linear in the log-probabilities, so a gradient of ones yields its coefficients.
  const Tensor seed = composite::widened(grad);
  const Tensor slopes = internal::nll_backward(at::ones_like(seed), sizes, target, weight,
                                               reduction, ignore_index, label_smoothing);
  return slopes * at::where(slopes == 0, 0, seed.dim() > 0 ? seed.unsqueeze(1) : seed);
}

Tensor cross_entropy(const Tensor& grad, const Tensor& self, const Tensor& target,
                     const Tensor& weight, int64_t reduction, int64_t ignore_index,
                     double label_smoothing) {
  const int64_t dim = shape::class_dim(self.dim());
  const Tensor ignored = target.to(kLong) == ignore_index;
  const Tensor idle =
      (self == -INFINITY).all(dim, true) | (self.dim() > 1 ? ignored.unsqueeze(dim) : ignored);
  const Tensor seed = at::where(
      idle, 0, nll(grad, self.sizes(), target, weight, reduction, ignore_index, label_smoothing));
  return seed - at::where(idle, 0, composite::widened(self)).softmax(dim) * seed.sum(dim, true);
}

}  // namespace at::gradients
