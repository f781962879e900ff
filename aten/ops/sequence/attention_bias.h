// What attention adds to its scores to hide keys from queries.
#pragma once

#include <cstdint>
#include <limits>

#include "taper/aten/ops/functions.h"

namespace at::attention_bias {

inline constexpr double kHidden = -std::numeric_limits<double>::infinity();

/// Hides from each query the keys after it. The queries are numbered from `first_query`.
inline Tensor causal(int64_t queries, int64_t keys, const TensorOptions& options,
                     int64_t first_query = 0) {
  return at::full({queries, keys}, kHidden, options).triu(first_query + 1);
}

/// Shows every key to the queries that see none, for which softmax would give NaN. Returns those
/// queries, whose results the caller replaces.
inline Tensor unblind(Tensor& bias) {
  Tensor blind = bias.eq(kHidden).all(-1, /*keepdim=*/true);
  bias = at::where(blind, 0, bias);
  return blind;
}

}  // namespace at::attention_bias
