#pragma once

#include <cstdint>
#include <type_traits>

namespace at::cpu {

/// A borrowed matrix with any strides, counted in elements.
template <class T>
struct Matrix {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t row_stride = 0;
  int64_t col_stride = 1;

  T& operator()(int64_t row, int64_t col) const {
    return data[row * row_stride + col * col_stride];
  }

  /// The transpose, over the same memory.
  Matrix t() const { return {data, cols, rows, col_stride, row_stride}; }

  /// The `height` by `width` block that starts at (`row`, `col`). A null matrix stays null.
  Matrix block(int64_t row, int64_t col, int64_t height, int64_t width) const {
    return {data ? &(*this)(row, col) : nullptr, height, width, row_stride, col_stride};
  }

  /// Whether the elements of a row are adjacent.
  bool has_dense_rows() const { return col_stride == 1 || cols == 1; }

  operator Matrix<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols, row_stride, col_stride};
  }
};

/// A matrix whose rows follow one another without gaps.
template <class T>
Matrix<T> row_major(T* data, int64_t rows, int64_t cols) {
  return {data, rows, cols, cols, 1};
}

/// The number of blocks of `size` that cover `count`.
constexpr int64_t blocks_covering(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// The least multiple of `size` that covers `count`.
constexpr int64_t padded_to(int64_t count, int64_t size) {
  return blocks_covering(count, size) * size;
}

}  // namespace at::cpu
