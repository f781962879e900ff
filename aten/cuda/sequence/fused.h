// Attention on cuDNN's fused kernels. Each function returns false if it has not done the work.
#pragma once

#include <array>

#include "taper/aten/ops/sequence/attention_weights.h"

namespace at::cuda::cudnn {

/// `log_sum_exp` may be undefined.
bool attend(const AttentionCall& call, const Tensor& output, const Tensor& log_sum_exp);

/// Writes those of the gradients of the query, the key and the value that are defined.
bool propagate(const AttentionCall& call, const Tensor& output, const Tensor& log_sum_exp,
               const Tensor& grad_output, const std::array<Tensor, 3>& gradients);

}  // namespace at::cuda::cudnn
