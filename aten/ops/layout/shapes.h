#pragma once

#include <cstdint>

#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// Whether `cat` passes over a tensor of these sizes. Programs start from one to collect others.
inline bool is_skipped_by_cat(IntArrayRef sizes) { return sizes.size() == 1 && sizes[0] == 0; }

/// Checks the argument of `triu` or `tril` and describes the result.
Spec triangle(const char* op, const TensorBase& self);

/// `repeat` as a broadcast: the input, viewed as `source`, expands to `tiled`, which regroups into
/// `result`. A dimension of size `s` that repeats `r` times is the pair (r, s) in `tiled`.
struct Tiling {
  Tiling(IntArrayRef sizes, IntArrayRef repeats);

  DimVector source, tiled, result;
};

}  // namespace at::shape
