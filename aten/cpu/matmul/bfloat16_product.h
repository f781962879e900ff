#pragma once

#include "taper/aten/core/half.h"
#include "taper/aten/cpu/matmul/matrix.h"

namespace at::cpu {

/// Whether the processor has BFloat16 instructions, and this build can use them.
bool has_native_bfloat16();

/// Computes `c = a * b + bias` with those instructions, which sum in float and
/// take subnormals for zero.
///
/// `c` is row-major, the factors are row-major or column-major, and the bias is null or one row.
void multiply_natively(Matrix<BFloat16> c, Matrix<const BFloat16> a, Matrix<const BFloat16> b,
                       const BFloat16* bias);

}  // namespace at::cpu
