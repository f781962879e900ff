#pragma once

#include <cstdint>

#include "taper/aten/cpu/matmul/matrix.h"
#include "taper/aten/ops/sequence/attention_dropout.h"

namespace at::cpu {

/// The most queries in a block.
inline constexpr int64_t kBlockQueries = 64;
/// A multiple of the lanes of any vector.
inline constexpr int64_t kQueryPadding = 16;

/// The scores of a block of queries, which become its weights.
///
/// There is a row for each key and a column for each query, so that a softmax needs no work across
/// lanes. Rows are padded to `kQueryPadding` with numbers that may be read and overwritten.
template <class T>
struct Weights {
  Matrix<T> matrix;
  /// The last key that the first query sees. Each of the others sees one more.
  int64_t diagonal;
  /// The codes of the block's queries and of all keys, or null without dropout.
  const int32_t *query_codes, *key_codes;
  AttentionDropout dropout;
  /// Receives, for each query, whether its scores are all -inf. It has room for `kBlockQueries`.
  bool* is_blind;
};

/// Turns the scores into probabilities, and if `drops` applies dropout to those.
template <class T>
void normalize(const Weights<T>& weights, bool drops);

/// Takes probabilities, and a matrix laid out like them with the gradient of the weights after
/// dropout. Leaves those weights, and the gradient of the scores.
template <class T>
void differentiate(const Weights<T>& weights, T* gradient);

}  // namespace at::cpu
