#pragma once

#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// The gradient of `softmax`, from differentiable ops.
Tensor softmax(const Tensor& grad, const Tensor& output, const Tensor& masked, int64_t dim);

/// The gradient of `log_softmax`, from differentiable ops.
Tensor log_softmax(const Tensor& grad, const Tensor& output, const Tensor& masked, int64_t dim);

}  // namespace at::gradients
