#pragma once

#include "taper/aten/core/tensor_base.h"

namespace at {

/// Whether two elements share an address. The answer is exact.
bool has_internal_overlap(IntArrayRef sizes, IntArrayRef strides);

inline bool has_internal_overlap(const TensorBase& tensor) {
  return !tensor.is_contiguous() && has_internal_overlap(tensor.sizes(), tensor.strides());
}

/// Whether the ranges of addresses that the tensors span intersect.
bool may_overlap(const TensorBase& a, const TensorBase& b);

/// Whether each element of `a` has the same bytes as the element of `b` at the same index.
bool coincide(const TensorBase& a, const TensorBase& b);

}  // namespace at
