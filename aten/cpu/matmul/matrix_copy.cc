#include "taper/aten/cpu/matmul/matrix_copy.h"

#include <algorithm>
#include <cstdint>

#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/matmul/matrix_copy.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

/// Fills the 128-bit blocks of a vector from addresses `stride` apart.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* from, int64_t stride) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) == 16) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, hn::LoadU(half, from + stride), hn::LoadU(half, from));
  }
}

/// Transposes a tile that is one vector wide and 128 bits high. The loads move data between 128-bit
/// blocks, which leaves only the cheap shuffles within them.
template <class D, class T>
HWY_INLINE void transpose_tile(D d, T* to, int64_t to_stride, const T* from, int64_t from_stride) {
  constexpr int kHeight = 16 / sizeof(T);
  hn::Vec<D> v[kHeight];
#pragma GCC unroll 4
  for (int i = 0; i < kHeight; ++i)
    v[i] = load_blocks(d, from + i * from_stride, kHeight * from_stride);
  if constexpr (kHeight == 4) {
    const auto v0 = v[0], v1 = v[1];
    v[0] = hn::InterleaveLower(d, v0, v[2]);
    v[1] = hn::InterleaveLower(d, v1, v[3]);
    v[2] = hn::InterleaveUpper(d, v0, v[2]);
    v[3] = hn::InterleaveUpper(d, v1, v[3]);
  }
#pragma GCC unroll 2
  for (int i = 0; i < kHeight; i += 2) {
    hn::StoreU(hn::InterleaveLower(d, v[i], v[i + 1]), d, to + i * to_stride);
    hn::StoreU(hn::InterleaveUpper(d, v[i], v[i + 1]), d, to + (i + 1) * to_stride);
  }
}

/// Copies dense columns to dense rows. Tiles at an edge overlap their neighbours.
template <class D, class T>
HWY_INLINE void transpose(D d, Matrix<T> to, Matrix<const T> from) {
  constexpr int64_t kHeight = 16 / sizeof(T), kWidth = hn::MaxLanes(D());
  const auto move_tile = [&](int64_t row, int64_t col) {
    row = std::min(row, to.rows - kHeight);
    col = std::min(col, to.cols - kWidth);
    transpose_tile(d, to.data + row * to.row_stride + col, to.row_stride,
                   from.data + col * from.col_stride + row, from.col_stride);
  };
  // The side with the longer stride goes through memory in a few sequential streams.
  if (from.col_stride >= to.row_stride) {
    for (int64_t col = 0; col < to.cols; col += kWidth) {
      for (int64_t row = 0; row < to.rows; row += kHeight) move_tile(row, col);
    }
  } else {
    for (int64_t row = 0; row < to.rows; row += 2 * kHeight) {
      for (int64_t col = 0; col < to.cols; col += kWidth) {
        move_tile(row, col);
        move_tile(row + kHeight, col);
      }
    }
  }
}

template <class T>
void copy_elements(const Matrix<T>& destination, const Matrix<const T>& source) {
  const bool by_rows = destination.col_stride == 1 && destination.cols > 1;
  Matrix<T> to = by_rows ? destination : destination.t();
  Matrix<const T> from = by_rows ? source : source.t();
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  constexpr int64_t kWidth = hn::MaxLanes(d);
  if (to.col_stride == 1 && to.cols >= kWidth) {
    if (from.col_stride == 1) {
      for (int64_t row = 0; row < to.rows; ++row) {
        const T* in = &from(row, 0);
        T* out = &to(row, 0);
        const int64_t last = to.cols - kWidth;
        for (int64_t col = 0; col < last; col += kWidth) {
          hn::StoreU(hn::LoadU(d, in + col), d, out + col);
        }
        hn::StoreU(hn::LoadU(d, in + last), d, out + last);
      }
      return;
    }
    if (from.row_stride == 1 && to.rows * sizeof(T) >= 16) return transpose(d, to, from);
  }
  if (to.cols < kWidth) {
    to = to.t();
    from = from.t();
  }
  for (int64_t row = 0; row < to.rows; ++row) {
    for (int64_t col = 0; col < to.cols; ++col) to(row, col) = from(row, col);
  }
}

template <class T>
void add_elements(const Matrix<T>& destination, const Matrix<const T>& source) {
  // Local copies, since vector stores may alias anything.
  const Matrix<T> to = destination;
  const Matrix<const T> from = source;
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  constexpr int64_t kWidth = hn::MaxLanes(d);
  for (int64_t row = 0; row < to.rows; ++row) {
    const T* in = &from(row, 0);
    T* out = &to(row, 0);
    int64_t col = 0;
    for (; col + kWidth <= to.cols; col += kWidth) {
      hn::StoreU(hn::Add(hn::LoadU(d, out + col), hn::LoadU(d, in + col)), d, out + col);
    }
    for (; col < to.cols; ++col) out[col] += in[col];
  }
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

template <class T>
void copy_matrix(const Matrix<T>& to, const Matrix<const T>& from) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(copy_elements<T>)(to, from);
}

template <class T>
void add_matrix(const Matrix<T>& to, const Matrix<const T>& from) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(add_elements<T>)(to, from);
}

template void copy_matrix(const Matrix<float>&, const Matrix<const float>&);
template void copy_matrix(const Matrix<double>&, const Matrix<const double>&);
template void copy_matrix(const Matrix<uint64_t>&, const Matrix<const uint64_t>&);
template void add_matrix(const Matrix<float>&, const Matrix<const float>&);
template void add_matrix(const Matrix<double>&, const Matrix<const double>&);
template void add_matrix(const Matrix<uint64_t>&, const Matrix<const uint64_t>&);

}  // namespace at::cpu
#endif
