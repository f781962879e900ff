#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/operators.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/sequence/attention_bias.h"
#include "taper/aten/ops/sequence/composites.h"
#include "taper/aten/ops/sequence/ops.gen.h"
#include "taper/aten/ops/sequence/shapes.h"

namespace at::composite {
namespace {

using attention_bias::kHidden;

IntArrayRef leading_sizes(const Tensor& matrices) {
  return matrices.sizes().slice(0, matrices.dim() - 2);
}

int64_t head_count(const Tensor& matrices) { return matrices.dim() > 2 ? matrices.size(-3) : 1; }

DimVector with_matrix(IntArrayRef leading, int64_t rows, int64_t columns) {
  DimVector sizes(leading);
  sizes.push_back(rows);
  sizes.push_back(columns);
  return sizes;
}

void check_operands(const char* op, const Tensor& query, const Tensor& key, const Tensor& value) {
  TORCH_CHECK(query.defined() && key.defined() && value.defined(), op,
              ": query, key or value is undefined");
  const ScalarType dtype = query.scalar_type();
  TORCH_CHECK(
      query.is_floating_point() && key.scalar_type() == dtype && value.scalar_type() == dtype, op,
      ": Expected query, key, and value to have the same dtype, a floating point one, ", "but got ",
      dtype, ", ", key.scalar_type(), " and ", value.scalar_type());
  TORCH_CHECK(query.dim() >= 2 && key.dim() >= 2 && value.dim() >= 2 &&
                  query.size(-1) == key.size(-1) && key.size(-2) == value.size(-2),
              op, ": expected query [..., L, E], key [..., S, E] and value [..., S, V], but got ",
              query.sizes(), ", ", key.sizes(), " and ", value.sizes());
}

/// The sizes of the result before its last two.
DimVector batch_of(const char* op, const Tensor& query, const Tensor& key, const Tensor& value,
                   bool shares_heads) {
  DimVector batch(leading_sizes(query));
  for (const Tensor& other : {key, value}) {
    DimVector sizes(leading_sizes(other));
    if (shares_heads && head_count(other) != head_count(query)) {
      TORCH_CHECK(head_count(other) > 0 && head_count(query) % head_count(other) == 0, op,
                  ": Number of heads in key and value must divide the number of heads in query, ",
                  "but got ", head_count(other), " and ", head_count(query));
      if (!sizes.empty()) sizes.back() = 1;
    }
    batch = broadcast_sizes(op, batch, sizes);
  }
  return batch;
}

/// Broadcasts the leading dimensions to `batch` and merges them into one.
Tensor merged(const char* op, const Tensor& matrices, IntArrayRef batch) {
  const int64_t rows = matrices.size(-2), columns = matrices.size(-1);
  return matrices.expand(with_matrix(batch, rows, columns))
      .reshape({checked_numel(op, batch), rows, columns});
}

/// Likewise, but a head that several queries share is not repeated.
Tensor merged_heads(const char* op, const Tensor& matrices, DimVector batch) {
  if (!batch.empty()) batch.back() = head_count(matrices);
  return merged(op, widened(matrices), batch);
}

/// Computes `left @ right + addend`. Consecutive matrices of `left` that share one of `right` are
/// multiplied as one tall matrix, so a cache of keys or values is never copied for each head.
Tensor product(const Tensor& left, const Tensor& right, const Tensor& addend = {}) {
  if (left.size(0) == right.size(0)) {
    return addend.defined() ? addend.baddbmm(left, right) : left.bmm(right);
  }
  const int64_t height = left.size(0) / right.size(0) * left.size(1);
  const Tensor result = left.reshape({right.size(0), height, left.size(2)})
                            .bmm(right)
                            .view({left.size(0), left.size(1), right.size(2)});
  return addend.defined() ? result + addend : result;
}

/// What a mask adds to scores of these sizes. It has at least two dimensions, or is undefined.
Tensor mask_bias(const char* op, Tensor mask, const Tensor& query, IntArrayRef scores) {
  if (!mask.defined()) return mask;
  const ScalarType dtype = mask.scalar_type(), wide = compute_type(query.scalar_type());
  TORCH_CHECK(dtype == kBool || dtype == kFloat || dtype == query.scalar_type(), op,
              ": Expected attn_mask dtype to be bool or float or to match query dtype, but got ",
              dtype, " for a query of ", query.scalar_type());
  TORCH_CHECK(IntArrayRef(broadcast_sizes(op, mask.sizes(), scores)) == scores, op, ": attn_mask ",
              mask.sizes(), " must broadcast to the scores ", scores);
  if (mask.dim() < 2) mask = mask.reshape({1, mask.numel()});
  // An expanded mask stays as small as its memory is, unless each element needs its own gradient.
  for (int64_t dim = 0; dim < mask.dim() && !mask.requires_grad(); ++dim) {
    if (mask.stride(dim) == 0 && mask.size(dim) > 1) mask = mask.narrow(dim, 0, 1);
  }
  if (dtype != kBool) return mask.to(wide);
  return at::where(mask, at::zeros({}, query.options().dtype(wide)), kHidden);
}

/// One call, whose arguments have been checked.
struct Problem {
  const char* op;
  const Tensor &query, &key, &value;
  const Attention& how;
  DimVector batch;
  Tensor bias;
  double scale;
};

/// Attends through the whole matrix of weights.
std::tuple<Tensor, Tensor> attend_plainly(const Problem& problem) {
  const auto& [op, query, key, value, how, batch, masking, scale] = problem;
  const int64_t queries = query.size(-2);
  Tensor bias = masking;
  if (how.is_causal) {
    const TensorOptions options = query.options().dtype(compute_type(query.scalar_type()));
    const Tensor causal = attention_bias::causal(queries, key.size(-2), options);
    bias = bias.defined() ? bias + causal : causal;
  }
  // Causality alone leaves each query the first key.
  const Tensor blind = masking.defined() ? attention_bias::unblind(bias) : Tensor();
  const auto finished = [&](const Tensor& matrices) {
    const Tensor result = matrices.view(with_matrix(batch, queries, matrices.size(2)));
    return (blind.defined() ? at::where(blind, 0, result) : result).to(query.scalar_type());
  };

  const Tensor scores = product(merged(op, widened(query), batch) * scale,
                                merged_heads(op, key, batch).transpose(1, 2),
                                bias.defined() ? merged(op, bias, batch) : bias);
  const Tensor weights = at::dropout(scores.softmax(-1), how.dropout, /*train=*/true);
  return {finished(product(weights, merged_heads(op, value, batch))),
          how.needs_weights ? finished(weights) : Tensor()};
}

/// Whether the primitive serves. It runs its vectors across queries, so it would waste them on the
/// few that attend to a long cache, whose weights are small anyway.
bool suits_primitive(const Problem& problem) {
  const auto& [op, query, key, value, how, batch, bias, scale] = problem;
  const bool is_decoding = query.size(-2) < 8 && key.size(-2) > 128;
  const bool is_empty = query.numel() == 0 || key.numel() == 0 || value.numel() == 0;
  return (query.is_cpu() || query.is_cuda()) && !how.needs_weights && !is_decoding && !is_empty;
}

/// Whether to prepare for a fused kernel. Under causality each query levels the bias differently,
/// so a bias that the queries share would grow to the size of the weights.
bool suits_fused_kernel(const Problem& problem) {
  const auto& [op, query, key, value, how, batch, bias, scale] = problem;
  if (how.dropout > 0 || !shape::suits_fused_attention(query, value)) return false;
  return !bias.defined() ||
         (bias.size(-1) == key.size(-2) && (!how.is_causal || bias.size(-2) == query.size(-2)));
}

/// Shifts each row of `bias` so that the largest entry that its query sees is 0, which leaves the
/// weights as they are. A half type can then hold it, and a log-sum-exp does not drown in it. Also
/// gives the queries that see no key, whose rows become zeros.
std::pair<Tensor, Tensor> leveled(Tensor bias, bool is_causal, ScalarType dtype) {
  if (is_causal) bias = bias + attention_bias::causal(bias.size(-2), bias.size(-1), bias.options());
  const Tensor top = bias.detach().amax(-1, /*keepdim=*/true), blind = top == kHidden;
  return {at::where(blind, 0, bias - top).to(dtype), blind};
}

/// Broadcasts `matrices` to `heads` heads and to the rest of `batch`, which it merges into one
/// dimension.
Tensor in_four_dims(const char* op, const Tensor& matrices, DimVector batch, int64_t heads) {
  if (batch.empty()) batch.push_back(1);
  batch.back() = heads;
  const int64_t rows = matrices.size(-2), columns = matrices.size(-1);
  const DimVector sizes = with_matrix(batch, rows, columns);
  const Tensor whole = matrices.sizes() == IntArrayRef(sizes) ? matrices : matrices.expand(sizes);
  if (whole.dim() == 4) return whole;
  return whole.reshape({checked_numel(op, batch) / heads, heads, rows, columns});
}

/// Attends in memory that is linear in the lengths.
Tensor attend_by_primitive(const Problem& problem) {
  const auto& [op, query, key, value, how, batch, masking, scale] = problem;
  const int64_t heads = batch.empty() ? 1 : batch.back();
  const int64_t groups = std::lcm(head_count(key), head_count(value));
  const auto grouped = [&](const Tensor& memory) {
    const int64_t count = head_count(memory);
    const bool broadcasts = count == 1 || count == groups;
    return in_four_dims(op, broadcasts ? memory : memory.repeat_interleave(groups / count, -3),
                        batch, groups);
  };
  // The caller may write to the query and the mask before backward, as in `x += attention(x, ...)`.
  const bool records = GradMode::is_enabled() && (query.requires_grad() || key.requires_grad() ||
                                                  value.requires_grad() || masking.requires_grad());
  const Tensor queries = in_four_dims(op, records ? query.clone() : query, batch, heads);
  const bool fuses = suits_fused_kernel(problem);
  Tensor bias = masking, blind;
  if (fuses && bias.defined()) {
    std::tie(bias, blind) = leveled(bias, how.is_causal, query.scalar_type());
  } else if (records && bias.defined() && bias.is_alias_of(how.mask)) {
    bias = bias.clone();
  }
  if (bias.defined()) bias = in_four_dims(op, bias, batch, head_count(bias));

  Tensor query_codes, key_codes;
  if (how.dropout > 0) {
    const int64_t count = queries.numel() / queries.size(3);
    const Tensor codes =
        at::randint(-(1LL << 31), 1LL << 31, {count + key.size(-2)}, query.options().dtype(kInt));
    query_codes = codes.slice(0, 0, count).view(queries.sizes().slice(0, 3));
    key_codes = codes.slice(0, count);
  }
  const bool keeps = fuses && records;
  Tensor mixed =
      std::get<0>(at::internal::attention(queries, grouped(key), grouped(value), bias, query_codes,
                                          key_codes, how.dropout, how.is_causal, scale, keeps));
  if (batch.size() != 2) mixed = mixed.view(with_matrix(batch, mixed.size(2), mixed.size(3)));
  return blind.defined() ? at::where(blind, 0, mixed) : mixed;
}

}  // namespace

std::tuple<Tensor, Tensor> attend(const char* op, const Tensor& query, const Tensor& key,
                                  const Tensor& value, const Attention& how) {
  check_operands(op, query, key, value);
  TORCH_CHECK(how.dropout >= 0 && how.dropout <= 1, op,
              ": dropout probability has to be between 0 and 1, but got ", how.dropout);
  const DimVector batch = batch_of(op, query, key, value, how.shares_heads);
  const Tensor bias =
      mask_bias(op, how.mask, query, with_matrix(batch, query.size(-2), key.size(-2)));
  const double scale = how.scale.value_or(1 / std::sqrt(static_cast<double>(query.size(-1))));
  const Problem problem{op, query, key, value, how, batch, bias, scale};
  if (suits_primitive(problem)) return {attend_by_primitive(problem), Tensor()};
  return attend_plainly(problem);
}

}  // namespace at::composite
