// The geometry of the views in reshape.toml.

#include <algorithm>
#include <utility>

#include "taper/aten/core/error.h"
#include "taper/aten/ops/view/shapes.gen.h"
#include "taper/aten/ops/view/shapes.h"

namespace at::shape {
namespace {

Geometry without_ones(const TensorBase& self, std::bitset<kMaxDims> dims) {
  Geometry result{{}, {}, self.storage_offset()};
  for (int64_t d = 0; d < self.dim(); ++d) {
    if (dims[d] && self.sizes()[d] == 1) continue;
    result.sizes.push_back(self.sizes()[d]);
    result.strides.push_back(self.strides()[d]);
  }
  return result;
}

}  // namespace

DimVector infer_sizes(const char* op, IntArrayRef sizes, int64_t numel) {
  DimVector result(sizes);
  int64_t* unknown = nullptr;
  for (int64_t& size : result) {
    if (size >= 0) continue;
    TORCH_CHECK(size == -1, op, ": invalid shape dimension ", size, " in ", sizes);
    TORCH_CHECK(!unknown, op, ": only one dimension can be inferred, but got ", sizes);
    unknown = &size;
    size = 1;
  }
  const int64_t known = checked_numel(op, result);
  if (unknown) {
    TORCH_CHECK(known != 0 || numel != 0, op, ": cannot reshape tensor of 0 elements into shape ",
                sizes, " because -1 could stand for any size; give that size");
    if (known != 0) *unknown = numel / known;
  }
  TORCH_CHECK(known * (unknown ? *unknown : 1) == numel, op, ": shape '", sizes,
              "' is invalid for input of size ", numel);
  return result;
}

std::optional<DimVector> regrouped_strides(const TensorBase& self, IntArrayRef sizes) {
  if (self.is_contiguous()) return dense_strides(sizes);

  // Each new dimension, innermost first, takes its elements from a run of evenly spaced ones. When
  // the run's length is no multiple of the size, the next old dimension must continue the run.
  DimVector strides(sizes.size(), 0);
  int64_t next = self.dim() - 1;
  int64_t length = 1;
  int64_t spacing = self.strides()[next];
  for (int64_t d = std::ssize(sizes) - 1; d >= 0; --d) {
    for (; length % sizes[d] != 0; --next) {
      if (self.sizes()[next] == 1) continue;
      if (length == 1) spacing = self.strides()[next];
      if (self.strides()[next] != advance(0, length, spacing)) return std::nullopt;
      length *= self.sizes()[next];
    }
    strides[d] = spacing;
    spacing = advance(0, sizes[d], spacing);
    length /= sizes[d];
  }
  return strides;
}

std::bitset<kMaxDims> distinct_dims(const char* op, IntArrayRef dims, int64_t rank) {
  std::bitset<kMaxDims> seen;
  for (const int64_t dim : dims) {
    const int64_t d = wrap_dim(op, dim, rank);
    TORCH_CHECK(!seen[d], op, ": dim ", d, " appears multiple times in the list of dims ", dims);
    seen[d] = true;
  }
  return seen;
}

Geometry alias(const TensorBase& self) { return whole(self); }

Geometry view(const TensorBase& self, IntArrayRef size) {
  DimVector sizes = infer_sizes("view", size, self.numel());
  std::optional<DimVector> strides = regrouped_strides(self, sizes);
  TORCH_CHECK(strides,
              "view: view size is not compatible with input tensor's size and stride: ", "sizes ",
              self.sizes(), " with strides ", self.strides(), " cannot become ", size,
              " without a copy; use reshape");
  return {std::move(sizes), std::move(*strides), self.storage_offset()};
}

Geometry unflatten(const TensorBase& self, int64_t dim, IntArrayRef sizes) {
  TORCH_CHECK(self.dim() > 0, "unflatten: a 0-dim tensor has no dimension to split; use view");
  TORCH_CHECK(!sizes.empty(), "unflatten: sizes must be non-empty");
  dim = wrap_dim("unflatten", dim, self.dim());
  DimVector result(self.sizes().begin(), self.sizes().begin() + dim);
  for (const int64_t size : infer_sizes("unflatten", sizes, self.sizes()[dim])) {
    result.push_back(size);
  }
  for (const int64_t size : self.sizes().slice(dim + 1)) result.push_back(size);
  return view(self, result);
}

Geometry squeeze(const TensorBase& self) {
  return without_ones(self, std::bitset<kMaxDims>().set());
}

Geometry squeeze_dim(const TensorBase& self, int64_t dim) { return squeeze_dims(self, dim); }

Geometry squeeze_dims(const TensorBase& self, IntArrayRef dim) {
  return without_ones(self, distinct_dims("squeeze", dim, self.dim()));
}

Geometry unsqueeze(const TensorBase& self, int64_t dim) {
  dim = wrap_dim("unsqueeze", dim, self.dim() + 1);
  Geometry result = whole(self);
  const int64_t stride = dim < self.dim() ? advance(0, result.sizes[dim], result.strides[dim]) : 1;
  result.sizes.insert(result.sizes.begin() + dim, 1);
  result.strides.insert(result.strides.begin() + dim, stride);
  return result;
}

Geometry expand(const TensorBase& self, IntArrayRef size, bool /*implicit*/) {
  const int64_t rank = std::ssize(size);
  const int64_t added = rank - self.dim();
  TORCH_CHECK(added >= 0, "expand: the number of sizes provided, ", size,
              ", must be greater or equal to the number of dimensions in the tensor ",
              self.sizes());
  Geometry result{size, DimVector(rank, 0), self.storage_offset()};
  for (int64_t d = rank - 1; d >= 0; --d) {
    const bool is_new = d < added;
    const int64_t old_size = is_new ? 1 : self.sizes()[d - added];
    if (size[d] == -1 && !is_new) result.sizes[d] = old_size;
    TORCH_CHECK(result.sizes[d] >= 0, "expand: cannot expand ", self.sizes(), " to ", size,
                "; the only negative size is -1, which keeps an existing dimension");
    if (result.sizes[d] != old_size) {
      TORCH_CHECK(old_size == 1, "expand: The expanded size of the tensor (", size[d],
                  ") must match the existing size (", old_size, ") at non-singleton dimension ", d,
                  "; cannot expand ", self.sizes(), " to ", size);
    } else if (!is_new) {
      result.strides[d] = self.strides()[d - added];
    } else if (self.dim() > 0) {
      result.strides[d] = advance(0, result.sizes[d + 1], result.strides[d + 1]);
    }
  }
  return result;
}

Geometry permute(const TensorBase& self, IntArrayRef dims) {
  TORCH_CHECK(std::ssize(dims) == self.dim(), "permute: ", dims,
              " does not match the number of dimensions in the tensor ", self.sizes());
  distinct_dims("permute", dims, self.dim());
  Geometry result{{}, {}, self.storage_offset()};
  for (const int64_t dim : dims) {
    const int64_t d = wrap_dim("permute", dim, self.dim());
    result.sizes.push_back(self.sizes()[d]);
    result.strides.push_back(self.strides()[d]);
  }
  return result;
}

Geometry transpose(const TensorBase& self, int64_t dim0, int64_t dim1) {
  dim0 = wrap_dim("transpose", dim0, self.dim());
  dim1 = wrap_dim("transpose", dim1, self.dim());
  Geometry result = whole(self);
  if (dim0 != dim1) {
    std::swap(result.sizes[dim0], result.sizes[dim1]);
    std::swap(result.strides[dim0], result.strides[dim1]);
  }
  return result;
}

Geometry t(const TensorBase& self) {
  TORCH_CHECK(self.dim() <= 2, "t() expects a tensor with <= 2 dimensions, but got ", self.sizes(),
              "; use transpose");
  return transpose(self, 0, -1);
}

Geometry movedim(const TensorBase& self, int64_t source, int64_t destination) {
  return movedim_dims(self, source, destination);
}

Geometry movedim_dims(const TensorBase& self, IntArrayRef source, IntArrayRef destination) {
  TORCH_CHECK(source.size() == destination.size(), "movedim: source ", source, " and destination ",
              destination, " should contain the same number of dims");
  const int64_t rank = self.dim();
  const auto moved = distinct_dims("movedim", source, rank);
  const auto taken = distinct_dims("movedim", destination, rank);
  if (rank == 0) return whole(self);

  DimVector order(rank, 0);
  for (size_t i = 0; i < source.size(); ++i) {
    order[wrap_dim("movedim", destination[i], rank)] = source[i];
  }
  for (int64_t to = 0, from = 0; to < rank; ++to) {
    if (taken[to]) continue;
    while (moved[from]) ++from;
    order[to] = from++;
  }
  return permute(self, order);
}

}  // namespace at::shape
