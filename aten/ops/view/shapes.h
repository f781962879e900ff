#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "taper/aten/core/geometry.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// Returns `sizes` with its -1, if it has one, replaced so that it holds `numel` elements.
DimVector infer_sizes(const char* op, IntArrayRef sizes, int64_t numel);

/// Returns the strides that regroup `self` into `sizes`, or nothing if only a copy can do that.
std::optional<DimVector> regrouped_strides(const TensorBase& self, IntArrayRef sizes);

/// Returns the set of `dims`, wrapped. Throws if one is out of range or named twice.
std::bitset<kMaxDims> distinct_dims(const char* op, IntArrayRef dims, int64_t rank);

/// Returns the geometry of `self` itself, for a view to change.
inline Geometry whole(const TensorBase& self) {
  return {self.sizes(), self.strides(), self.storage_offset()};
}

/// Returns `base + count * stride`, for a view's new stride or offset.
///
/// Every element of a tensor lies within its storage, so this can overflow only where the result
/// addresses nothing: in a dimension of size 1, or in an empty view. Any value serves there.
inline int64_t advance(int64_t base, int64_t count, int64_t stride) {
  int64_t result;
  const bool overflows = __builtin_mul_overflow(count, stride, &result) ||
                         __builtin_add_overflow(base, result, &result);
  return overflows ? base : result;
}

}  // namespace at::shape
