#pragma once

#include "taper/aten/cpu/matmul/matrix.h"

// These serve float, double and uint64_t. They run on the calling thread with next to no set-up,
// for the small blocks that kernels move within the cache.

namespace at::cpu {

/// Copies a matrix with any strides, quickly when that keeps or transposes a dense layout.
template <class T>
void copy_matrix(const Matrix<T>& to, const Matrix<const T>& from);

/// Adds `from` to `to`. Both have dense rows.
template <class T>
void add_matrix(const Matrix<T>& to, const Matrix<const T>& from);

}  // namespace at::cpu
