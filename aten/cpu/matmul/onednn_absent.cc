// Takes the place of onednn.cc in a library that does without oneDNN.
#include "taper/aten/cpu/matmul/bfloat16_product.h"

namespace at::cpu {

bool multiply_natively(Matrix<BFloat16> /*c*/, Matrix<const BFloat16> /*a*/,
                       Matrix<const BFloat16> /*b*/, const BFloat16* /*bias*/) {
  return false;
}

}  // namespace at::cpu
