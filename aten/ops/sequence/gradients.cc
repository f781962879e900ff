#include "taper/aten/ops/sequence/gradients.h"

#include "taper/aten/ops/operators.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/sequence/attention_dropout.h"
#include "taper/aten/ops/sequence/composites.h"
#include "taper/aten/ops/sequence/ops.gen.h"

namespace at::gradients {
namespace {

using composite::widened;

/// Which of the weights [N, H, L, S] dropout keeps.
Tensor kept(const AttentionCall& call) {
  using Dropout = AttentionDropout;
  const Tensor mixed = (call.query_codes.unsqueeze(-1) ^ call.key_codes) * Dropout::kFirstFactor;
  const Tensor upper = mixed.bitwise_right_shift(Dropout::kFold) & ((1 << Dropout::kFold) - 1);
  return (mixed ^ upper) * Dropout::kSecondFactor > Dropout(call.dropout).threshold;
}

}  // namespace

AttentionGradients attention(const Tensor& grad, const AttentionCall& call,
                             std::array<bool, 4> needs) {
  if (needs[3]) return attention_from_weights(grad, call, needs);
  return std::tuple_cat(
      at::internal::attention_backward(grad, call.query, call.key, call.value, call.bias,
                                       call.query_codes, call.key_codes, call.dropout,
                                       call.is_causal, call.scale, {needs[0], needs[1], needs[2]}),
      std::tuple(Tensor()));
}

AttentionGradients attention_from_weights(const Tensor& grad, const AttentionCall& call,
                                          std::array<bool, 4> needs) {
  const Tensor query = widened(call.query), key = widened(call.key), value = widened(call.value);
  const Tensor weights = std::get<1>(composite::attend("attention", query, key, value,
                                                       {.mask = call.bias,
                                                        .is_causal = call.is_causal,
                                                        .scale = call.scale,
                                                        .shares_heads = true,
                                                        .needs_weights = true}));
  const Tensor keeps = call.query_codes.defined() ? kept(call) : Tensor();
  const auto dropped = [&](const Tensor& matrices) {
    return keeps.defined() ? matrices * keeps * AttentionDropout(call.dropout).gain : matrices;
  };
  // The queries of the heads that share a head of keys are the rows of one tall matrix.
  const auto tall = [&](const Tensor& matrices) {
    const int64_t rows = query.size(1) / key.size(1) * query.size(2);
    return matrices.reshape({query.size(0), key.size(1), rows, matrices.size(3)});
  };

  const Tensor is_blind = weights.detach().sum(-1, /*keepdim=*/true) == 0;
  const Tensor seed = tall(at::where(is_blind, 0, widened(grad)));
  const Tensor of_weights = dropped(seed.matmul(value.mT()).view(weights.sizes()));
  const Tensor of_scores = weights * (of_weights - (weights * of_weights).sum(-1, true));
  return {needs[0] ? tall(of_scores).matmul(key).view(query.sizes()) * call.scale : Tensor(),
          needs[1] ? tall(of_scores).mT().matmul(tall(query)) * call.scale : Tensor(),
          needs[2] ? tall(dropped(weights)).mT().matmul(seed) : Tensor(),
          needs[3] ? of_scores : Tensor()};
}

}  // namespace at::gradients
