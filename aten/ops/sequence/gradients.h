#pragma once

#include <array>

#include "taper/aten/ops/sequence/attention_weights.h"

namespace at::gradients {

/// Takes the kernel, unless the bias needs a gradient, which is as large as the weights. `output`
/// and `log_sum_exp` are what forward has kept, if anything.
AttentionGradients attention(const Tensor& grad, const AttentionCall& call, const Tensor& output,
                             const Tensor& log_sum_exp, std::array<bool, 4> needs);

}  // namespace at::gradients
