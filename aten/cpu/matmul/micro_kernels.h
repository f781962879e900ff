#pragma once

#include <cstdint>

#include "taper/aten/cpu/matmul/gemm.h"

namespace at::cpu {

/// The height of a register tile, on every instruction set.
inline constexpr int64_t kTileRows = 6;

/// The vector loops under `gemm`. They run on the calling thread, over operands that fit in cache.
template <class T>
struct MicroKernels {
  /// The elements in a vector.
  int64_t lanes;

  /// The width of a register tile, a multiple of `lanes`.
  int64_t panel_width;

  /// Computes a product as a sum of outer products, broadcasting `a`, which may have any strides.
  ///
  /// `b` is a series of panels, `panel_stride` apart, whose dense rows can be read to the end of
  /// their last vector. For a plain matrix the stride is `panel_width`. `c` has dense rows, and the
  /// addend's are dense or constant.
  void (*outer_products)(const Product<T>& product, int64_t panel_stride);

  /// Computes each element as an inner product. The rows of `a` and the columns of `b` are dense.
  void (*inner_products)(const Product<T>& product);

  /// Copies `b` into consecutive row-major panels, with zeros after its last column.
  void (*pack)(T* panels, Matrix<const T> b);
};

/// The kernels for float or double on the instruction set in use.
template <class T>
const MicroKernels<T>& micro_kernels();
template <>
const MicroKernels<float>& micro_kernels();
template <>
const MicroKernels<double>& micro_kernels();

}  // namespace at::cpu
