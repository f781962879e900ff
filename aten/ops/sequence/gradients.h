#pragma once

#include <array>
#include <tuple>

#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// The arguments of the primitive `attention`.
struct AttentionCall {
  Tensor query, key, value, bias, query_codes, key_codes;
  double dropout;
  bool is_causal;
  double scale;
};

/// The gradients of the query, the key, the value and the bias.
using AttentionGradients = std::tuple<Tensor, Tensor, Tensor, Tensor>;

/// Takes the fused kernel, unless the bias needs a gradient, which is as large as the weights.
AttentionGradients attention(const Tensor& grad, const AttentionCall& call,
                             std::array<bool, 4> needs);

/// The same from differentiable ops, which hold all the weights at once.
AttentionGradients attention_from_weights(const Tensor& grad, const AttentionCall& call,
                                          std::array<bool, 4> needs);

}  // namespace at::gradients
