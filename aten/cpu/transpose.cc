#include "taper/aten/cpu/transpose.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/simd/vec.h"

// Highway comes after targets.h.
#include <hwy/cache_control.h>

// Memory sets the pace here, so the baseline's 128-bit vectors serve every machine.
HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T>
constexpr int64_t kSide = 16 / sizeof(T);

// Each round interleaves row i with row i + side / 2. That rotates the bits of an element's (row,
// column) index by one, so after log2(side) rounds the two have changed places.
template <class T>
HWY_INLINE void transpose_square(T* dst, int64_t dst_stride, const T* src, int64_t src_stride) {
  const hn::Full128<T> tag;
  std::array<hn::Vec128<T>, kSide<T>> rows;
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide<T>; ++i) rows[i] = hn::LoadU(tag, src + i * src_stride);
#pragma GCC unroll 4
  for (int64_t round = 1; round < kSide<T>; round *= 2) {
    const auto before = rows;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide<T> / 2; ++i) {
      rows[2 * i] = hn::InterleaveLower(tag, before[i], before[i + kSide<T> / 2]);
      rows[2 * i + 1] = hn::InterleaveUpper(tag, before[i], before[i + kSide<T> / 2]);
    }
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide<T>; ++i) hn::StoreU(rows[i], tag, dst + i * dst_stride);
}

template <class T>
void transpose_as(T* dst, int64_t dst_stride, const T* src, int64_t src_stride, ScalarType dtype,
                  int64_t rows, int64_t columns) {
  const int64_t whole_rows = rows - rows % kSide<T>;
  const int64_t whole_columns = columns - columns % kSide<T>;
  // Each row is too short a run for the processor to see the next one coming.
  constexpr int64_t kAhead = 16, kLine = 64 / sizeof(T);
  const auto fetch_rows = [&](int64_t first, int64_t last) {
    if (src_stride == columns) return;
    for (int64_t i = first; i < std::min(last, rows); ++i) {
      for (int64_t j = 0; j < columns; j += kLine) {
        __builtin_prefetch(src + i * src_stride + j, /*rw=*/0, /*locality=*/2);
      }
    }
  };
  fetch_rows(0, kAhead);
  for (int64_t i = 0; i < whole_rows; i += kSide<T>) {
    fetch_rows(i + kAhead, i + kAhead + kSide<T>);
    for (int64_t j = 0; j < whole_columns; j += kSide<T>) {
      transpose_square(dst + j * dst_stride + i, dst_stride, src + i * src_stride + j, src_stride);
    }
  }
  for (int64_t i = whole_rows; i < rows; ++i) {
    convert(dst + i, dtype, dst_stride, src + i * src_stride, dtype, 1, whole_columns);
  }
  for (int64_t j = whole_columns; j < columns; ++j) {
    convert(dst + j * dst_stride, dtype, 1, src + j, dtype, src_stride, rows);
  }
}

void stream_row(uint8_t* dst, const uint8_t* src, int64_t bytes) {
  // Only whole cache lines stream: part of one costs far more than an ordinary store.
  constexpr int64_t kLine = 64;
  const int64_t begin = std::min<int64_t>(bytes, -reinterpret_cast<uintptr_t>(dst) % kLine);
  const int64_t end = bytes - (bytes - begin) % kLine;
  const hn::Full128<uint8_t> tag;
  if (begin > 0) std::memcpy(dst, src, begin);
  for (int64_t i = begin; i < end; i += 16) hn::Stream(hn::LoadU(tag, src + i), tag, dst + i);
  if (end < bytes) std::memcpy(dst + end, src + end, bytes - end);
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace at::cpu {

void transpose_tile(void* dst, int64_t dst_stride, const void* src, int64_t src_stride,
                    ScalarType dtype, int64_t rows, int64_t columns) {
  visit_element_size(dtype, "copy_", [&]<class T>() {
    HWY_NAMESPACE::transpose_as(static_cast<T*>(dst), dst_stride, static_cast<const T*>(src),
                                src_stride, dtype, rows, columns);
  });
}

void stream_tile(void* dst, int64_t dst_stride, const void* src, int64_t src_stride,
                 ScalarType dtype, int64_t rows, int64_t columns) {
  const auto size = static_cast<int64_t>(elementSize(dtype));
  for (int64_t i = 0; i < rows; ++i) {
    HWY_NAMESPACE::stream_row(static_cast<uint8_t*>(dst) + i * dst_stride * size,
                              static_cast<const uint8_t*>(src) + i * src_stride * size,
                              columns * size);
  }
  hwy::FlushStream();
}

}  // namespace at::cpu
