#pragma once

#include <cstddef>
#include <cstdint>

#include "taper/aten/core/array_ref.h"

namespace at {

/// Unchecked access to the elements of an `N`-dimensional CPU tensor, as `accessor[i][j]`. It
/// borrows the tensor's data, sizes and strides.
template <class T, size_t N>
class TensorAccessor {
  static_assert(N > 0, "a 0-dimensional tensor is read with item()");

 public:
  TensorAccessor(T* data, const int64_t* sizes, const int64_t* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  IntArrayRef sizes() const { return {sizes_, N}; }
  IntArrayRef strides() const { return {strides_, N}; }
  int64_t size(int64_t dim) const { return sizes_[dim]; }
  int64_t stride(int64_t dim) const { return strides_[dim]; }
  T* data() const { return data_; }

  /// A reference to an element if `N` is 1, and otherwise an accessor of one dimension less.
  decltype(auto) operator[](int64_t index) const {
    if constexpr (N == 1) {
      return data_[index * strides_[0]];
    } else {
      return TensorAccessor<T, N - 1>(data_ + index * strides_[0], sizes_ + 1, strides_ + 1);
    }
  }

 private:
  T* data_;
  const int64_t* sizes_;
  const int64_t* strides_;
};

}  // namespace at
