// Takes the place of onednn.cc in a library that does without oneDNN.
#include "taper/aten/core/error.h"
#include "taper/aten/cpu/matmul/bfloat16_product.h"

namespace at::cpu {

bool has_native_bfloat16() { return false; }

void multiply_natively(Matrix<BFloat16> /*c*/, Matrix<const BFloat16> /*a*/,
                       Matrix<const BFloat16> /*b*/, const BFloat16* /*bias*/) {
  TORCH_CHECK(false, "matmul: this build has no native BFloat16 products");
}

}  // namespace at::cpu
