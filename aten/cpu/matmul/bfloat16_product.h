#pragma once

#include "taper/aten/core/half.h"
#include "taper/aten/cpu/matmul/matrix.h"

namespace at::cpu {

/// Computes `c = a * b + bias` with the processor's BFloat16 instructions, which sum in float and
/// take subnormals for zero. Returns false, and does nothing, if it has none.
///
/// `c` is row-major, the factors are row-major or column-major, and the bias is null or one row.
bool multiply_natively(Matrix<BFloat16> c, Matrix<const BFloat16> a, Matrix<const BFloat16> b,
                       const BFloat16* bias);

}  // namespace at::cpu
