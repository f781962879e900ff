#pragma once

#include <cstdint>

#include "taper/aten/core/tensor_base.h"
#include "taper/aten/core/visit_dtype.h"

namespace at::cpu {

/// Visits the element type that `gemm` uses for `dtype`. Integers have 64 bits there, which agree
/// with a narrower type's wrapped sums in the low bits, and no sign, so that overflow is defined.
template <class Body>
void visit_product_type(ScalarType dtype, Body&& body) {
  if (isFloatingType(dtype)) return visit_floating(compute_type(dtype), "gemm", body);
  body.template operator()<uint64_t>();
}

/// The first element of a tensor whose dtype is a `holding_type`, or null if it is undefined.
template <class T>
T* elements(const TensorBase& tensor) {
  return tensor.defined() ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

}  // namespace at::cpu
