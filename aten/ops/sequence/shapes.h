#pragma once

#include <array>

#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// The output of `attention` and, if it `keeps` them, a copy and the log-sum-exp.
inline std::array<Spec, 3> attention_results(const TensorBase& query, const TensorBase& value,
                                             bool keeps) {
  const auto for_each_query = [&](int64_t count, ScalarType dtype) {
    return Spec({query.size(0), query.size(1), query.size(2), count}, dtype);
  };
  const Spec output = for_each_query(value.size(3), query.scalar_type());
  if (!keeps) return {output, Spec::absent(), Spec::absent()};
  return {output, output, for_each_query(1, kFloat)};
}

/// Whether a fused kernel may take these operands of `attention`, if there is no dropout and any
/// bias is level. Each shape takes cuDNN a while to compile, which a few queries never repay.
inline bool suits_fused_attention(const TensorBase& query, const TensorBase& value) {
  const auto is_head = [](int64_t size) { return size % 8 == 0 && size <= 256; };
  return query.is_cuda() && query.itemsize() == 2 && query.size(-2) >= 8 &&
         is_head(query.size(-1)) && is_head(value.size(-1));
}

/// Contiguous gradients for those of `inputs` that are `wanted`.
inline std::array<Spec, 3> wanted_gradients(const std::array<TensorBase, 3>& inputs,
                                            std::array<bool, 3> wanted) {
  const auto spec = [&](size_t i) {
    return wanted[i] ? Spec(inputs[i].sizes(), inputs[i].scalar_type()) : Spec::absent();
  };
  return {spec(0), spec(1), spec(2)};
}

}  // namespace at::shape
