// Attention for any call, from other ops. It holds the weights of one block of queries at a time.
#pragma once

#include <array>

#include "taper/aten/ops/sequence/attention_weights.h"

namespace at::cuda {

/// `log_sum_exp` may be undefined.
void attend_in_blocks(const AttentionCall& call, const Tensor& output, const Tensor& log_sum_exp);

/// Writes those of the gradients of the query, the key and the value that are defined.
void propagate_in_blocks(const AttentionCall& call, const Tensor& grad_output,
                         const std::array<Tensor, 3>& gradients);

}  // namespace at::cuda
