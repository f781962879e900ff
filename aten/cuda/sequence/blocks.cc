#include "taper/aten/cuda/sequence/blocks.h"

#include <algorithm>

#include "taper/aten/cuda/copy.h"
#include "taper/aten/cuda/runtime/op_scope.h"

namespace at::cuda {
namespace {

/// Some queries, and the keys up to the last that any of them can see.
struct Block {
  Tensor of_queries(const Tensor& all) const { return part(all, 2, first, queries); }
  Tensor of_keys(const Tensor& all, int64_t dim = 2) const { return part(all, dim, 0, keys); }

  /// A dimension of size 1 broadcasts, and so is left whole.
  static Tensor part(const Tensor& all, int64_t dim, int64_t start, int64_t count) {
    return all.defined() && all.size(dim) > 1 ? all.narrow(dim, start, count) : all;
  }

  int64_t first, queries, keys;
};

int64_t queries_per_block(const AttentionCall& call) {
  // A launch must have enough work to hide its cost, and a product enough rows to run at full
  // speed.
  constexpr int64_t kWeightsPerThread = 32, kMinQueries = 64;
  const Hardware& gpu = OpScope::current().hardware();
  const int64_t weights = kWeightsPerThread * gpu.multiprocessors * gpu.threads_per_multiprocessor;
  const int64_t per_query = call.query.size(0) * call.query.size(1) * call.key.size(2);
  return std::max(weights / per_query / kMinQueries, int64_t{1}) * kMinQueries;
}

/// Calls `visit(block, weights)` for each block.
template <class Visit>
void for_each_block(const AttentionCall& call, const Visit& visit) {
  // Each block reads these, and would otherwise convert them again.
  const ScalarType wide = compute_type(call.query.scalar_type());
  const Tensor key = dense(call.key, wide), value = dense(call.value, wide);
  const int64_t queries = call.query.size(2), keys = key.size(2), step = queries_per_block(call);
  for (int64_t first = 0; first < queries; first += step) {
    const int64_t end = std::min(first + step, queries);
    const Block block = {first, end - first, call.is_causal ? std::min(end, keys) : keys};
    visit(block, AttentionWeights({.query = block.of_queries(call.query),
                                   .key = block.of_keys(key),
                                   .value = block.of_keys(value),
                                   .bias = block.of_keys(block.of_queries(call.bias), 3),
                                   .query_codes = block.of_queries(call.query_codes),
                                   .key_codes = block.of_keys(call.key_codes, 0),
                                   .dropout = call.dropout,
                                   .is_causal = call.is_causal,
                                   .scale = call.scale},
                                  first));
  }
}

}  // namespace

void attend_in_blocks(const AttentionCall& call, const Tensor& output, const Tensor& log_sum_exp) {
  for_each_block(call, [&](const Block& block, const AttentionWeights& weights) {
    copy_into(block.of_queries(output), weights.output());
    if (log_sum_exp.defined()) copy_into(block.of_queries(log_sum_exp), weights.log_sum_exp());
  });
}

void propagate_in_blocks(const AttentionCall& call, const Tensor& grad_output,
                         const std::array<Tensor, 3>& gradients) {
  const std::array needs = {gradients[0].defined(), gradients[1].defined(), gradients[2].defined(),
                            false};
  const ScalarType wide = compute_type(call.query.scalar_type());
  const StagedOutput of_keys(gradients[1], wide), of_values(gradients[2], wide);
  if (needs[1]) fill_with(of_keys.tensor(), 0);
  if (needs[2]) fill_with(of_values.tensor(), 0);
  for_each_block(call, [&](const Block& block, const AttentionWeights& weights) {
    const auto [of_query, of_key, of_value, of_bias] =
        weights.gradients(block.of_queries(grad_output), needs);
    if (needs[0]) copy_into(block.of_queries(gradients[0]), of_query);
    if (needs[1]) block.of_keys(of_keys.tensor()).add_(of_key);
    if (needs[2]) block.of_keys(of_values.tensor()).add_(of_value);
  });
  of_keys.commit();
  of_values.commit();
}

}  // namespace at::cuda
