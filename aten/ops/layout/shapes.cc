#include "taper/aten/ops/layout/shapes.h"

#include <algorithm>

#include "taper/aten/core/error.h"
#include "taper/aten/ops/layout/shapes.gen.h"
#include "taper/aten/ops/view/shapes.h"

namespace at::shape {
namespace {

/// Checks that there are tensors to join, and returns the dtype that holds them all.
ScalarType joined_dtype(const char* op, ArrayRef<TensorBase> tensors) {
  TORCH_CHECK_VALUE(!tensors.empty(), op, ": expected a non-empty list of Tensors");
  ScalarType dtype = tensors[0].scalar_type();
  for (const TensorBase& tensor : tensors) {
    if (tensor.scalar_type() != dtype) dtype = promoteTypes(dtype, tensor.scalar_type());
  }
  return dtype;
}

/// Returns the format that all of `tensors` have, or contiguous if they differ.
MemoryFormat shared_format(ArrayRef<TensorBase> tensors) {
  const MemoryFormat format = tensors[0].suggest_memory_format();
  const auto agrees = [=](const TensorBase& t) { return t.suggest_memory_format() == format; };
  return format == MemoryFormat::Contiguous || std::ranges::all_of(tensors, agrees)
             ? format
             : MemoryFormat::Contiguous;
}

}  // namespace

Spec cat(ArrayRef<TensorBase> tensors, int64_t dim) {
  const ScalarType dtype = joined_dtype("cat", tensors);
  DimVector sizes;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const IntArrayRef piece = tensors[i].sizes();
    TORCH_CHECK(!piece.empty(), "cat: zero-dimensional tensor (at position ", i,
                ") cannot be concatenated; use stack");
    if (is_skipped_by_cat(piece)) continue;
    if (sizes.empty()) {
      sizes = piece;
      dim = wrap_dim("cat", dim, std::ssize(piece));
      continue;
    }
    TORCH_CHECK(piece.size() == sizes.size(),
                "cat: Tensors must have same number of dimensions: ", "got ", sizes.size(), " and ",
                piece.size(), " for tensor number ", i);
    for (int64_t d = 0; d < std::ssize(piece); ++d) {
      TORCH_CHECK(d == dim || piece[d] == sizes[d], "cat: Sizes of tensors must match except in ",
                  "dimension ", dim, ". Expected size ", sizes[d], " in dimension ", d,
                  " but tensor number ", i, " has sizes ", piece);
    }
    const bool overflows = __builtin_add_overflow(sizes[dim], piece[dim], &sizes[dim]);
    TORCH_CHECK(!overflows, "cat: the size of dimension ", dim, " overflows");
  }
  if (sizes.empty()) sizes.push_back(0);
  return {sizes, dtype, shared_format(tensors)};
}

Spec stack(ArrayRef<TensorBase> tensors, int64_t dim) {
  const ScalarType dtype = joined_dtype("stack", tensors);
  const IntArrayRef piece = tensors[0].sizes();
  for (size_t i = 1; i < tensors.size(); ++i) {
    TORCH_CHECK(tensors[i].sizes() == piece, "stack expects each tensor to be equal size, but got ",
                piece, " at entry 0 and ", tensors[i].sizes(), " at entry ", i);
  }
  DimVector sizes(piece);
  sizes.insert(sizes.begin() + wrap_dim("stack", dim, std::ssize(piece) + 1), std::ssize(tensors));
  return {sizes, dtype};
}

Spec repeated_positions(const TensorBase& repeats, int64_t total) {
  return {total, repeats.scalar_type()};
}

Spec flip(const TensorBase& self, IntArrayRef dims) {
  distinct_dims("flip", dims, self.dim());
  return Spec::like(self);
}

Spec triangle(const char* op, const TensorBase& self) {
  TORCH_CHECK(self.dim() >= 2, op, ": input tensor must have at least 2 dimensions, but got ",
              self.sizes());
  return {self.sizes(), self.scalar_type()};
}

Tiling::Tiling(IntArrayRef sizes, IntArrayRef repeats) {
  const int64_t added = std::ssize(repeats) - std::ssize(sizes);
  TORCH_CHECK(added >= 0, "repeat: Number of dimensions of repeat dims ", repeats,
              " can not be smaller than number of dimensions of tensor ", sizes);
  for (int64_t d = 0; d < std::ssize(repeats); ++d) {
    TORCH_CHECK(repeats[d] >= 0, "repeat: repeats can not be negative, but got ", repeats);
    const int64_t size = d < added ? 1 : sizes[d - added];
    result.push_back(checked_numel("repeat", {repeats[d], size}));
    if (repeats[d] != 1) {
      source.push_back(1);
      tiled.push_back(repeats[d]);
    }
    if (size != 1) {
      source.push_back(size);
      tiled.push_back(size);
    }
  }
}

}  // namespace at::shape
