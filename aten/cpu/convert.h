#pragma once

#include <cstdint>

#include "taper/aten/core/scalar_type.h"

namespace at::cpu {

/// Casts `n` elements on the calling thread. Strides are in elements, and the ranges do not
/// overlap.
///
/// A floating value becomes an integer by dropping its fraction and keeping the low bits. NaN and
/// values beyond Int count as the lowest Int; for UInt32 and the 64-bit types, likewise with Long.
void convert(void* dst, ScalarType dst_type, int64_t dst_stride, const void* src,
             ScalarType src_type, int64_t src_stride, int64_t n);

}  // namespace at::cpu
