#pragma once

#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// The gradient of `squared_error` with respect to `self`.
Tensor squared_error(const Tensor& grad, const Tensor& self, const Tensor& target, double divisor);

/// What `nll_backward` computes, from differentiable ops.
Tensor nll(const Tensor& grad, IntArrayRef sizes, const Tensor& target, const Tensor& weight,
           int64_t reduction, int64_t ignore_index, double label_smoothing);

/// What `cross_entropy_backward` computes, from differentiable ops.
Tensor cross_entropy(const Tensor& grad, const Tensor& self, const Tensor& target,
                     const Tensor& weight, int64_t reduction, int64_t ignore_index,
                     double label_smoothing);

}  // namespace at::gradients
