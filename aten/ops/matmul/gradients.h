#pragma once

#include "taper/aten/ops/tensor.h"

// A matrix's gradient is made in that matrix's own layout. After `x.mm(w.t())`, the gradient of `w`
// is then contiguous, and becomes `w.grad()` without a copy.

namespace at::gradients {

/// `grad * factor`, with no work for a factor of 1. A factor of 0 leaves its term unread, so it
/// gives zeros whatever `grad` holds.
Tensor times(const Tensor& grad, const Scalar& factor);

/// The gradient of `mm(left, right)` for `left`.
Tensor left_factor(const Tensor& grad, const TensorGeometry& left, const Tensor& right);

/// The gradient of `mm(left, right)` for `right`.
Tensor right_factor(const Tensor& grad, const Tensor& left, const TensorGeometry& right);

/// The gradient of `linear` for its input.
Tensor linear_input(const Tensor& grad, const Tensor& weight);

/// The gradient of `linear` for its weight.
Tensor linear_weight(const Tensor& grad, const Tensor& input, const TensorGeometry& weight);

/// The gradients of `direct_distances`.
std::tuple<Tensor, Tensor> distances(const Tensor& grad, const Tensor& x1, const Tensor& x2,
                                     const Tensor& result, double p);
std::tuple<Tensor, Tensor> differentiable_distances(const Tensor& grad, const Tensor& x1,
                                                    const Tensor& x2, const Tensor& result,
                                                    double p);

}  // namespace at::gradients
