// The geometry of the views in subset.toml.

#include <algorithm>
#include <vector>

#include "taper/aten/core/error.h"
#include "taper/aten/ops/view/shapes.gen.h"
#include "taper/aten/ops/view/shapes.h"

namespace at::shape {
namespace {

/// Wraps `dim` for an op that needs the dimension to exist, which a 0-dim tensor's does not.
int64_t existing_dim(const char* op, const TensorBase& self, int64_t dim) {
  TORCH_CHECK_INDEX(self.dim() > 0, op, "() cannot be applied to a 0-dim tensor; use item() to ",
                    "read its value");
  return wrap_dim(op, dim, self.dim());
}

Geometry narrowed(const TensorBase& self, int64_t dim, int64_t start, int64_t length) {
  Geometry result = whole(self);
  result.sizes[dim] = length;
  result.offset = advance(result.offset, start, result.strides[dim]);
  return result;
}

void remove_dim(Geometry& geometry, int64_t dim) {
  geometry.sizes.erase(geometry.sizes.begin() + dim);
  geometry.strides.erase(geometry.strides.begin() + dim);
}

/// Divides, rounding up, without the overflow of `(count + divisor - 1) / divisor`.
int64_t divide_up(int64_t count, int64_t divisor) {
  return count == 0 ? 0 : (count - 1) / divisor + 1;
}

std::vector<Geometry> equal_pieces(const char* op, const TensorBase& self, int64_t dim,
                                   int64_t length, int64_t count) {
  // An empty or expanded tensor does not bound the count, and this many views take some 30 GB.
  constexpr int64_t kMaxPieces = 1 << 26;
  TORCH_CHECK(count <= kMaxPieces, op, ": cannot cut ", self.sizes(), " into ", count,
              " tensors, as the most is ", kMaxPieces, "; take them one at a time with narrow");
  std::vector<Geometry> pieces;
  pieces.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t start = i * length;
    pieces.push_back(narrowed(self, dim, start, std::min(length, self.sizes()[dim] - start)));
  }
  return pieces;
}

}  // namespace

Geometry as_strided(const TensorBase& self, IntArrayRef size, IntArrayRef stride,
                    std::optional<int64_t> storage_offset) {
  TORCH_CHECK(size.size() == stride.size(), "as_strided: mismatch in length of strides ", stride,
              " and shape ", size);
  TORCH_CHECK(std::ranges::all_of(stride, [](int64_t s) { return s >= 0; }),
              "as_strided: Negative strides are not supported, but got ", stride, "; use flip");
  const int64_t offset = storage_offset.value_or(self.storage_offset());
  TORCH_CHECK(offset >= 0, "as_strided: invalid storage offset ", offset);
  return {size, stride, offset};
}

Geometry select(const TensorBase& self, int64_t dim, int64_t index) {
  dim = existing_dim("select", self, dim);
  const int64_t size = self.sizes()[dim];
  TORCH_CHECK_INDEX(index >= -size && index < size, "select: index ", index,
                    " out of range for tensor of size ", self.sizes(), " at dimension ", dim);
  Geometry result = narrowed(self, dim, index < 0 ? index + size : index, 1);
  remove_dim(result, dim);
  return result;
}

Geometry slice(const TensorBase& self, int64_t dim, std::optional<int64_t> start,
               std::optional<int64_t> end, int64_t step) {
  dim = existing_dim("slice", self, dim);
  TORCH_CHECK(step > 0, "slice step must be positive, but got ", step, "; use flip to reverse");
  const int64_t size = self.sizes()[dim];
  const auto clamped = [size](int64_t bound, int64_t lowest) {
    return std::clamp(bound < 0 ? bound + size : bound, lowest, size);
  };
  const int64_t first = clamped(start.value_or(0), 0);
  const int64_t span = clamped(end.value_or(size), first) - first;
  Geometry result = narrowed(self, dim, first, divide_up(span, step));
  result.strides[dim] = advance(0, step, result.strides[dim]);
  return result;
}

Geometry narrow(const TensorBase& self, int64_t dim, int64_t start, int64_t length) {
  dim = existing_dim("narrow", self, dim);
  const int64_t size = self.sizes()[dim];
  TORCH_CHECK_INDEX(start >= -size && start <= size, "narrow: start out of range: got ", start,
                    " for dimension ", dim, " of ", self.sizes());
  TORCH_CHECK(length >= 0, "narrow: length must be non-negative, but got ", length);
  if (start < 0) start += size;
  TORCH_CHECK(length <= size - start, "narrow: start (", start, ") + length (", length,
              ") exceeds dimension size (", size, "); use slice to stop at the end");
  return narrowed(self, dim, start, length);
}

Geometry diagonal(const TensorBase& self, int64_t offset, int64_t dim1, int64_t dim2) {
  const int64_t row = wrap_dim("diagonal", dim1, self.dim());
  const int64_t column = wrap_dim("diagonal", dim2, self.dim());
  TORCH_CHECK(row != column, "diagonal dimensions cannot be identical, but got ", dim1, " and ",
              dim2, " of ", self.sizes());
  const int64_t rows = self.sizes()[row];
  const int64_t columns = self.sizes()[column];
  offset = std::clamp(offset, -rows, columns);
  const int64_t first_row = std::max<int64_t>(-offset, 0);
  const int64_t first_column = std::max<int64_t>(offset, 0);
  const int64_t length = std::min(rows - first_row, columns - first_column);

  Geometry result = whole(self);
  if (length > 0) {
    result.offset = advance(result.offset, first_row, self.strides()[row]);
    result.offset = advance(result.offset, first_column, self.strides()[column]);
  }
  remove_dim(result, std::max(row, column));
  remove_dim(result, std::min(row, column));
  result.sizes.push_back(length);
  result.strides.push_back(advance(self.strides()[row], 1, self.strides()[column]));
  return result;
}

Geometry unfold(const TensorBase& self, int64_t dimension, int64_t size, int64_t step) {
  const int64_t dim = wrap_dim("unfold", dimension, self.dim());
  const int64_t available = self.dim() == 0 ? 1 : self.sizes()[dim];
  const int64_t stride = self.dim() == 0 ? 1 : self.strides()[dim];
  TORCH_CHECK(size >= 0 && size <= available, "unfold: maximum size for tensor at dimension ", dim,
              " is ", available, " but size is ", size);
  TORCH_CHECK(step > 0, "unfold: step is ", step, " but must be > 0");
  Geometry result = whole(self);
  if (self.dim() > 0) {
    const int64_t later_windows = (available - size) / step;
    TORCH_CHECK(later_windows < INT64_MAX, "unfold: the number of windows overflows");
    result.sizes[dim] = later_windows + 1;
    result.strides[dim] = advance(0, step, stride);
  }
  result.sizes.push_back(size);
  result.strides.push_back(stride);
  return result;
}

std::vector<Geometry> split(const TensorBase& self, int64_t split_size, int64_t dim) {
  dim = existing_dim("split", self, dim);
  const int64_t size = self.sizes()[dim];
  TORCH_CHECK(split_size > 0 || (split_size == 0 && size == 0), "split: split_size must be ",
              "positive, but got ", split_size, " for a dimension of size ", size);
  return equal_pieces("split", self, dim, split_size, size == 0 ? 1 : divide_up(size, split_size));
}

std::vector<Geometry> chunk(const TensorBase& self, int64_t chunks, int64_t dim) {
  dim = existing_dim("chunk", self, dim);
  TORCH_CHECK(chunks > 0, "chunk expects `chunks` to be greater than 0, but got ", chunks);
  const int64_t size = self.sizes()[dim];
  const int64_t length = divide_up(size, chunks);
  return equal_pieces("chunk", self, dim, length, size == 0 ? chunks : divide_up(size, length));
}

std::vector<Geometry> split_with_sizes(const TensorBase& self, IntArrayRef split_sizes,
                                       int64_t dim) {
  dim = existing_dim("split_with_sizes", self, dim);
  const int64_t size = self.sizes()[dim];
  std::vector<Geometry> pieces;
  pieces.reserve(split_sizes.size());
  int64_t start = 0;
  for (const int64_t length : split_sizes) {
    if (length < 0 || length > size - start) break;
    pieces.push_back(narrowed(self, dim, start, length));
    start += length;
  }
  TORCH_CHECK(pieces.size() == split_sizes.size() && start == size,
              "split_with_sizes expects split_sizes to sum exactly to ", size, ", the size of ",
              "dimension ", dim, ", with none negative, but got ", split_sizes);
  return pieces;
}

std::vector<Geometry> unbind(const TensorBase& self, int64_t dim) {
  dim = existing_dim("unbind", self, dim);
  std::vector<Geometry> pieces = equal_pieces("unbind", self, dim, 1, self.sizes()[dim]);
  for (Geometry& piece : pieces) remove_dim(piece, dim);
  return pieces;
}

}  // namespace at::shape
