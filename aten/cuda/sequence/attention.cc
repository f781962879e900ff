#include <array>

#include "taper/aten/cuda/copy.h"
#include "taper/aten/cuda/sequence/blocks.h"
#include "taper/aten/cuda/sequence/fused.h"
#include "taper/aten/cuda/sequence/kernels.gen.h"

namespace at::cuda {

void attention(const TensorBase& output, const TensorBase& kept_output,
               const TensorBase& log_sum_exp, const TensorBase& query, const TensorBase& key,
               const TensorBase& value, const TensorBase& bias, const TensorBase& query_codes,
               const TensorBase& key_codes, double dropout, bool is_causal, double scale,
               bool keeps) {
  const AttentionCall call = {query,     key,     value,     bias, query_codes,
                              key_codes, dropout, is_causal, scale};
  if (!cudnn::attend(call, output, log_sum_exp)) attend_in_blocks(call, output, log_sum_exp);
  if (keeps) copy_into(kept_output, output);
}

void attention_backward(const TensorBase& grad_query, const TensorBase& grad_key,
                        const TensorBase& grad_value, const TensorBase& grad_output,
                        const TensorBase& query, const TensorBase& key, const TensorBase& value,
                        const TensorBase& bias, const TensorBase& query_codes,
                        const TensorBase& key_codes, double dropout, bool is_causal, double scale,
                        const TensorBase& output, const TensorBase& log_sum_exp,
                        std::array<bool, 3> /*wanted*/) {
  const AttentionCall call = {query,     key,     value,     bias, query_codes,
                              key_codes, dropout, is_causal, scale};
  const std::array<Tensor, 3> gradients = {grad_query, grad_key, grad_value};
  if (!cudnn::propagate(call, output, log_sum_exp, grad_output, gradients)) {
    propagate_in_blocks(call, grad_output, gradients);
  }
}

}  // namespace at::cuda
