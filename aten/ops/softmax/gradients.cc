#include "taper/aten/ops/softmax/gradients.h"

#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/operators.h"
#include "taper/aten/ops/reduction/composites.h"

namespace at::gradients {
namespace {

// Masked lines hold NaN, which must go before any product sees it or its derivatives would too.
Tensor cleared(const Tensor& tensor, const Tensor& masked) {
  return at::where(masked, 0, composite::widened(tensor));
}

}  // namespace

Tensor softmax(const Tensor& grad, const Tensor& output, const Tensor& masked, int64_t dim) {
  const Tensor seed = cleared(grad, masked), probability = cleared(output, masked);
  return probability * (seed - (seed * probability).sum(dim, true));
}

Tensor log_softmax(const Tensor& grad, const Tensor& output, const Tensor& masked, int64_t dim) {
  const Tensor seed = cleared(grad, masked);
  return seed - cleared(output, masked).exp() * seed.sum(dim, true);
}

}  // namespace at::gradients
