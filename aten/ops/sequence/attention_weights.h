// The primitive `attention` and its gradients, from differentiable ops.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>

#include "taper/aten/ops/tensor.h"

namespace at {

/// The arguments of the primitive.
struct AttentionCall {
  Tensor query, key, value, bias, query_codes, key_codes;
  double dropout;
  bool is_causal;
  double scale;
};

/// The gradients of the query, the key, the value and the bias.
using AttentionGradients = std::tuple<Tensor, Tensor, Tensor, Tensor>;

/// Holds all the weights of a call at once. What it gives has the dtype that the query computes in.
class AttentionWeights {
 public:
  /// For causality, the call's queries are numbered from `first_query`.
  explicit AttentionWeights(const AttentionCall& call, int64_t first_query = 0);

  Tensor output() const;
  /// Of each query's scores, [N, H, L, 1]. It computes them again.
  Tensor log_sum_exp() const;
  AttentionGradients gradients(const Tensor& grad, std::array<bool, 4> needs) const;

 private:
  Tensor scores() const;
  Tensor dropped(const Tensor& matrices) const;
  Tensor unless_blind(const Tensor& rows) const;
  Tensor tall(const Tensor& matrices) const;
  Tensor product(const Tensor& matrices, const Tensor& shared) const;

  Tensor query_, key_, value_;
  double scale_, gain_;
  /// The bias and causality, the queries that see no key, and the weights that dropout keeps. Each
  /// may be undefined.
  Tensor addend_, blind_, kept_;
  Tensor weights_;
};

}  // namespace at
