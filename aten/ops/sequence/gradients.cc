#include "taper/aten/ops/sequence/gradients.h"

#include <tuple>

#include "taper/aten/ops/sequence/ops.gen.h"

namespace at::gradients {

AttentionGradients attention(const Tensor& grad, const AttentionCall& call, const Tensor& output,
                             const Tensor& log_sum_exp, std::array<bool, 4> needs) {
  if (needs[3]) return AttentionWeights(call).gradients(grad, needs);
  return std::tuple_cat(at::internal::attention_backward(
                            grad, call.query, call.key, call.value, call.bias, call.query_codes,
                            call.key_codes, call.dropout, call.is_causal, call.scale, output,
                            log_sum_exp, {needs[0], needs[1], needs[2]}),
                        std::tuple(Tensor()));
}

}  // namespace at::gradients
