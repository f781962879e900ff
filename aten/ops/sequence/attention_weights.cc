#include "taper/aten/ops/sequence/attention_weights.h"

#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/operators.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/sequence/attention_bias.h"
#include "taper/aten/ops/sequence/attention_dropout.h"

namespace at {
namespace {

using composite::widened;

Tensor kept_weights(const AttentionCall& call) {
  using Dropout = AttentionDropout;
  const Tensor mixed = (call.query_codes.unsqueeze(-1) ^ call.key_codes) * Dropout::kFirstFactor;
  const Tensor upper = mixed.bitwise_right_shift(Dropout::kFold) & ((1 << Dropout::kFold) - 1);
  return (mixed ^ upper) * Dropout::kSecondFactor > Dropout(call.dropout).threshold;
}

}  // namespace

AttentionWeights::AttentionWeights(const AttentionCall& call, int64_t first_query)
    : query_(widened(call.query)),
      key_(widened(call.key)),
      value_(widened(call.value)),
      scale_(call.scale),
      gain_(AttentionDropout(call.dropout).gain) {
  if (call.is_causal) {
    addend_ = attention_bias::causal(query_.size(2), key_.size(2), query_.options(), first_query);
  }
  if (call.bias.defined()) {
    addend_ = call.is_causal ? call.bias + addend_ : call.bias;
    blind_ = attention_bias::unblind(addend_);
  }
  if (call.query_codes.defined()) kept_ = kept_weights(call);
  weights_ = scores().softmax(-1);
}

Tensor AttentionWeights::output() const { return unless_blind(product(dropped(weights_), value_)); }

Tensor AttentionWeights::log_sum_exp() const { return scores().logsumexp(-1, /*keepdim=*/true); }

AttentionGradients AttentionWeights::gradients(const Tensor& grad,
                                               std::array<bool, 4> needs) const {
  const Tensor seed = unless_blind(widened(grad));
  const Tensor of_value = needs[2] ? tall(dropped(weights_)).mT().matmul(tall(seed)) : Tensor();
  if (!needs[0] && !needs[1] && !needs[3]) return {Tensor(), Tensor(), of_value, Tensor()};
  const Tensor of_weights = dropped(product(seed, value_.mT()));
  const Tensor of_scores = weights_ * (of_weights - (weights_ * of_weights).sum(-1, true));
  return {needs[0] ? product(of_scores, key_) * scale_ : Tensor(),
          needs[1] ? tall(of_scores).mT().matmul(tall(query_ * scale_)) : Tensor(), of_value,
          needs[3] ? of_scores : Tensor()};
}

Tensor AttentionWeights::scores() const {
  const Tensor products = product(query_ * scale_, key_.mT());
  return addend_.defined() ? products + addend_ : products;
}

Tensor AttentionWeights::dropped(const Tensor& matrices) const {
  return kept_.defined() ? matrices * kept_ * gain_ : matrices;
}

Tensor AttentionWeights::unless_blind(const Tensor& rows) const {
  return blind_.defined() ? at::where(blind_, 0, rows) : rows;
}

// The queries of the heads that share a head of keys are the rows of one tall matrix.
Tensor AttentionWeights::tall(const Tensor& matrices) const {
  const int64_t rows = query_.size(1) / key_.size(1) * query_.size(2);
  return matrices.reshape({query_.size(0), key_.size(1), rows, matrices.size(3)});
}

// Multiplies the matrix of each head of queries by that of its head of keys.
Tensor AttentionWeights::product(const Tensor& matrices, const Tensor& shared) const {
  return tall(matrices).matmul(shared).view(
      {query_.size(0), query_.size(1), query_.size(2), shared.size(3)});
}

}  // namespace at
