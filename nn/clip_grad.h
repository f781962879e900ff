#pragma once

#include "taper/aten/ops/tensor.h"

namespace torch::nn::utils {

/// Scales the gradients so that their joint norm is at most `max_norm`, and returns the norm they
/// had. Parameters without a gradient are passed over, and one that is listed twice counts once.
double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type = 2,
                       bool error_if_nonfinite = false);

/// Clamps every element of the gradients to [-clip_value, clip_value].
void clip_grad_value_(TensorList parameters, double clip_value);

}  // namespace torch::nn::utils
