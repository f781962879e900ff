#pragma once

#include <cstdint>

#include "taper/aten/core/scalar_type.h"

namespace at::cpu {

/// Casts `n` elements on the calling thread. Strides are in elements, and the ranges do not
/// overlap.
///
/// A floating value becomes an integer by dropping its fraction and keeping the low bits of that.
/// NaN and values beyond 64 bits count as the lowest Long; for Int that holds beyond 32 bits.
void convert(void* dst, ScalarType dst_type, int64_t dst_stride, const void* src,
             ScalarType src_type, int64_t src_stride, int64_t n);

}  // namespace at::cpu
