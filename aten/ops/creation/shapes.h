#pragma once

#include <optional>

#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// A tensor of `sizes` in `format`, after checking that the three make one.
Spec formatted(const char* op, IntArrayRef sizes, ScalarType dtype, MemoryFormat format);

/// A tensor with the sizes of `self`, and its order of dimensions unless `format` gives another.
Spec formatted_like(const char* op, const TensorBase& self, ScalarType dtype,
                    std::optional<MemoryFormat> format);

/// Throws unless `tensor` is a contiguous vector, as the kernels that number their elements need.
void check_dense_vector(const char* op, const TensorBase& tensor);

}  // namespace at::shape
