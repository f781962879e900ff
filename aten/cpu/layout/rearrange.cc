// The kernels that mirror, mask and repeat one tensor.

#include <algorithm>
#include <cstring>

#include "taper/aten/core/error.h"
#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/layout/kernels.gen.h"
#include "taper/aten/cpu/strided_loop.h"

namespace at::cpu {
namespace {

constexpr int64_t kGrain = 32768;

/// Fills the contiguous `to` from elements that lie `step` apart, which may be negative.
template <class T>
void copy_row(T* to, const T* from, int64_t step, int64_t count) {
  if (step == 1) {
    std::memcpy(to, from, count * sizeof(T));
  } else if (step == -1) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) to[i] = from[-i];
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = from[i * step];
  }
}

enum class Triangle : uint8_t { kUpper, kLower };

void keep_triangle(const TensorBase& result, const TensorBase& self, int64_t diagonal,
                   Triangle kept) {
  if (result.numel() == 0) return;
  const TensorBase input = dense(self, self.scalar_type());
  const int64_t rows = result.size(-2);
  const int64_t columns = result.size(-1);
  const auto element_size = static_cast<int64_t>(result.element_size());
  const int64_t row_bytes = columns * element_size;
  // In row `r`, the kept and the zeroed elements meet just before column `r + shift`.
  const int64_t shift = std::clamp(diagonal, -rows, columns) + (kept == Triangle::kLower ? 1 : 0);

  parallel_for(0, result.numel() / columns, kGrain / columns + 1, [&](int64_t begin, int64_t end) {
    char* to = static_cast<char*>(result.data_ptr()) + begin * row_bytes;
    const char* from = static_cast<const char*>(input.data_ptr()) + begin * row_bytes;
    for (int64_t r = begin; r < end; ++r, to += row_bytes, from += row_bytes) {
      const int64_t cut = std::clamp<int64_t>(r % rows + shift, 0, columns) * element_size;
      const int64_t first = kept == Triangle::kUpper ? cut : 0;
      const int64_t last = kept == Triangle::kUpper ? row_bytes : cut;
      std::memset(to, 0, first);
      if (to != from) std::memcpy(to + first, from + first, last - first);
      std::memset(to + last, 0, row_bytes - last);
    }
  });
}

}  // namespace

void flip(const TensorBase& result, const TensorBase& self, IntArrayRef dims) {
  if (result.numel() <= 1) return copy_into(result, self);
  DimVector strides(self.strides());
  int64_t corner = 0;
  for (const int64_t dim : dims) {
    const int64_t d = wrap_dim("flip", dim, self.dim());
    corner += (self.sizes()[d] - 1) * strides[d];
    strides[d] = -strides[d];
  }
  visit_element_size(self.scalar_type(), "flip", [&]<class T>() {
    const StridedOperand mirrored(static_cast<const T*>(self.data_ptr()) + corner, self.sizes(),
                                  strides, sizeof(T));
    const StridedLoop loop(result.sizes(), {result, mirrored});
    loop.parallel_for_each_row(kGrain, [step = loop.stride(1)](char* const* data, int64_t count) {
      copy_row(reinterpret_cast<T*>(data[0]), reinterpret_cast<const T*>(data[1]), step, count);
    });
  });
}

void triu(const TensorBase& result, const TensorBase& self, int64_t diagonal) {
  keep_triangle(result, self, diagonal, Triangle::kUpper);
}

void tril(const TensorBase& result, const TensorBase& self, int64_t diagonal) {
  keep_triangle(result, self, diagonal, Triangle::kLower);
}

void repeated_positions(const TensorBase& result, const TensorBase& repeats, int64_t total) {
  const TensorBase longs = dense(repeats, kLong);
  const IntArrayRef counts(longs.const_data_ptr<int64_t>(), longs.numel());
  int64_t remaining = total;
  for (const int64_t count : counts) {
    TORCH_CHECK(count >= 0, "repeat_interleave: repeats can not be negative, but got ", count);
    if (remaining >= 0) remaining -= count;
  }
  TORCH_CHECK(remaining == 0, "repeat_interleave: repeats do not sum to the output size, ", total);

  visit_dtype<int32_t, int64_t>(result.scalar_type(), "repeat_interleave", [&]<class T>() {
    T* out = result.data_ptr<T>();
    for (size_t i = 0; i < counts.size(); ++i) out = std::fill_n(out, counts[i], static_cast<T>(i));
  });
}

}  // namespace at::cpu
