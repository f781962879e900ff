// The three ways to index, each as a walk. Planning one checks every index and writes nothing.
#pragma once

#include <cstdint>

#include "taper/aten/cpu/indexing/walk.h"

namespace at::cpu {

/// Plans `index_select` and its like: `index` stands for dimension `dim` of `indexed`, and may have
/// any number of dimensions. `plain` has the resulting sizes.
Walk plan_slices(const char* op, const TensorBase& indexed, int64_t dim, const TensorBase& index,
                 const TensorBase& plain);

/// Plans `gather` and its like: each element of `index` replaces its own coordinate in `dim`.
/// `plain` is 0-dimensional, or at least as large as `index` in each dimension.
Walk plan_elements(const char* op, const TensorBase& indexed, int64_t dim, const TensorBase& index,
                   const TensorBase& plain);

/// Plans advanced indexing, in which negative indices count from the end. `plain` broadcasts to the
/// resulting sizes.
Walk plan_advanced(const char* op, const TensorBase& indexed, ArrayRef<TensorBase> indices,
                   const TensorBase& plain);

}  // namespace at::cpu
