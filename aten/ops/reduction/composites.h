#pragma once

#include "taper/aten/ops/tensor.h"

namespace at::composite {

/// `tensor` in the type that its arithmetic runs in, so that no intermediate is held in a half.
inline Tensor widened(const Tensor& tensor) {
  return tensor.to(compute_type(tensor.scalar_type()));
}

}  // namespace at::composite
