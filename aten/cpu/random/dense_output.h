#pragma once

// The random kernels' outputs have no gaps, so they are written as flat arrays in memory order.

#include <algorithm>
#include <array>
#include <cstdint>

#include "taper/aten/core/tensor_base.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/copy.h"

namespace at::cpu {

/// The most elements that `write_tiles` asks for at once.
inline constexpr int64_t kRandomTile = 1024;

/// Calls `produce(tile, first, count)` for consecutive runs of the elements [begin, end) of `out`,
/// and casts the `T`s that it writes into place.
template <class T, class Produce>
void write_tiles(const TensorBase& out, int64_t begin, int64_t end, Produce produce) {
  constexpr ScalarType kType = CppTypeToScalarType<T>::value;
  std::array<T, kRandomTile> tile;
  for (int64_t first = begin; first < end; first += kRandomTile) {
    const int64_t count = std::min(kRandomTile, end - first);
    if (out.scalar_type() == kType) {
      produce(out.data_ptr<T>() + first, first, count);
    } else {
      produce(tile.data(), first, count);
      convert(static_cast<char*>(out.data_ptr()) + first * out.element_size(), out.scalar_type(), 1,
              tile.data(), kType, 1, count);
    }
  }
}

/// Sets the elements of `out`, in memory order, to successive results of `draw()`.
template <class Draw>
void write_each(const TensorBase& out, Draw draw) {
  using T = decltype(draw());
  write_tiles<T>(out, 0, out.numel(),
                 [&](T* tile, int64_t, int64_t count) { std::generate_n(tile, count, draw); });
}

/// `input` in `dtype` with the sizes and strides of `out`; a copy unless it has them.
inline TensorBase laid_out_like(const TensorBase& out, const TensorBase& input, ScalarType dtype) {
  if (input.scalar_type() == dtype && input.sizes() == out.sizes() &&
      input.strides() == out.strides())
    return input;
  TensorBase copy = allocate(Spec::strided(out.sizes(), out.strides(), dtype));
  copy_into(copy, input);
  return copy;
}

}  // namespace at::cpu
