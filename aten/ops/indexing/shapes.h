#pragma once

#include <cstdint>

#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// The sizes that advanced indexing gives, by NumPy's rule: the indices broadcast together, and
/// their dimensions replace the indexed ones if those are adjacent, and otherwise come first.
struct AdvancedIndex {
  static constexpr int64_t kFromIndices = -1;

  /// Checks `indices`, which has integers or an undefined tensor for each leading dimension.
  AdvancedIndex(const char* op, IntArrayRef input_sizes, ArrayRef<TensorBase> indices);

  /// What the indices broadcast to.
  DimVector index_sizes;
  /// The result's sizes.
  DimVector sizes;
  /// For each dimension of the result, the input's dimension that it keeps, or `kFromIndices`.
  DimVector origins;
};

/// Checks the arguments of `scatter` or `scatter_add` and describes the result.
Spec scattered(const char* op, const TensorBase& self, int64_t dim, const TensorBase& index,
               const TensorBase& src);

}  // namespace at::shape
