#pragma once

#include <library_types.h>

#include "taper/aten/core/tensor_base.h"
#include "taper/aten/core/visit_dtype.h"

namespace at::cuda {

/// What cuBLAS, cuFFT, cuSOLVER and cuSPARSE call a floating or complex dtype.
inline cudaDataType library_type(ScalarType dtype) {
  switch (dtype) {
    case kHalf:
      return CUDA_R_16F;
    case kBFloat16:
      return CUDA_R_16BF;
    case kFloat:
      return CUDA_R_32F;
    case kDouble:
      return CUDA_R_64F;
    case kComplexFloat:
      return CUDA_C_32F;
    case kComplexDouble:
      return CUDA_C_64F;
    default:
      fail_dtype("NVIDIA's libraries", dtype);
  }
}

inline cudaDataType library_type(const TensorBase& tensor) {
  return library_type(tensor.scalar_type());
}

}  // namespace at::cuda
