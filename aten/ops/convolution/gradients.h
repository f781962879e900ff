#pragma once

#include <array>
#include <cstdint>
#include <tuple>

#include "taper/aten/ops/convolution/shapes.h"
#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// The gradients of `convolution_backward` for `grad_output`, `input` and `weight`. `grads` has
/// those of its three results, undefined where it gave none.
std::tuple<Tensor, Tensor, Tensor> convolution_double_backward(
    TensorList grads, const Tensor& grad_output, const Tensor& input, const Tensor& weight,
    const shape::ConvOptions& options, std::array<bool, 3> needs);

}  // namespace at::gradients
