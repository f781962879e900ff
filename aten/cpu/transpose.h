#pragma once

#include <cstdint>

#include "taper/aten/core/scalar_type.h"

namespace at::cpu {

/// Writes the transpose of a [rows, columns] matrix on the calling thread, without blocking for the
/// caches. Both matrices have contiguous rows, which lie a stride of elements apart.
void transpose_tile(void* dst, int64_t dst_stride, const void* src, int64_t src_stride,
                    ScalarType dtype, int64_t rows, int64_t columns);

/// Copies such a matrix as it is, straight to memory. That spares reading the destination first.
void stream_tile(void* dst, int64_t dst_stride, const void* src, int64_t src_stride,
                 ScalarType dtype, int64_t rows, int64_t columns);

}  // namespace at::cpu
