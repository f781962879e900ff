#pragma once

#include <cstdint>

#include "taper/aten/core/array_ref.h"
#include "taper/aten/core/layout.h"
#include "taper/aten/core/small_vector.h"

namespace c10 {

/// The most dimensions that a tensor may have, so that a set of them fits in one word.
inline constexpr int64_t kMaxDims = 64;

/// Where a strided tensor's elements lie in its storage, counted in elements.
struct Geometry {
  DimVector sizes;
  DimVector strides;
  int64_t offset = 0;
};

namespace detail {
[[noreturn]] void throw_bad_dim(const char* op, int64_t dim, int64_t rank);
}  // namespace detail

/// Maps a possibly negative `dim` into [0, rank). A rank of 0 accepts 0 and -1.
inline int64_t wrap_dim(const char* op, int64_t dim, int64_t rank) {
  const int64_t count = rank > 0 ? rank : 1;
  if (dim < -count || dim >= count) detail::throw_bad_dim(op, dim, count);
  return dim < 0 ? dim + count : dim;
}

/// Multiplies `sizes`, and throws if one is negative, there are too many, or the product overflows.
int64_t checked_numel(const char* op, IntArrayRef sizes);

/// Returns how many elements of storage a tensor needs, with every argument checked.
int64_t checked_extent(const char* op, IntArrayRef sizes, IntArrayRef strides, int64_t offset);

/// Returns the strides of a tensor without gaps in `format`.
DimVector dense_strides(IntArrayRef sizes, MemoryFormat format = MemoryFormat::Contiguous);

/// Returns strides without gaps that order the dimensions as `strides` does.
DimVector dense_strides_like(IntArrayRef sizes, IntArrayRef strides);

/// Whether the elements lie in the order of `format`, without gaps.
bool is_dense_in(IntArrayRef sizes, IntArrayRef strides, MemoryFormat format);

/// Whether the elements cover a range of memory exactly once, in any order of dimensions.
bool is_dense_in_some_order(IntArrayRef sizes, IntArrayRef strides);

/// Returns the channels-last format if the strides are in its order, gaps or not.
MemoryFormat suggested_format(IntArrayRef sizes, IntArrayRef strides);

/// Returns the sizes that `a` and `b` broadcast to.
DimVector broadcast_sizes(const char* op, IntArrayRef a, IntArrayRef b);

/// Whether `from` broadcasts to exactly `to`.
bool is_expandable_to(IntArrayRef from, IntArrayRef to);

}  // namespace c10
