// Differentiable twins of the fused backward kernels.
#pragma once

#include <array>
#include <tuple>

#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// The gradients of a normalization's input, weight and bias; undefined where not needed.
using NormGradients = std::tuple<Tensor, Tensor, Tensor>;

/// For batch norm by the batch's own statistics.
NormGradients batch_norm_training(const Tensor& grad, const Tensor& input, const Tensor& weight,
                                  const Tensor& mean, const Tensor& invstd, double eps,
                                  std::array<bool, 3> needs);

/// For batch norm by fixed statistics.
NormGradients batch_norm_inference(const Tensor& grad, const Tensor& input, const Tensor& weight,
                                   const Tensor& mean, const Tensor& invstd,
                                   std::array<bool, 3> needs);

/// For layer norm, of the dimensions that `mean` lacks.
NormGradients layer_norm(const Tensor& grad, const Tensor& input, const Tensor& weight,
                         const Tensor& mean, const Tensor& invstd, double eps,
                         std::array<bool, 3> needs);

}  // namespace at::gradients
