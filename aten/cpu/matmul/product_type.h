#pragma once

#include <cstdint>

#include "taper/aten/core/tensor_base.h"
#include "taper/aten/core/visit_dtype.h"

namespace at::cpu {

/// The dtype in which products of `dtype` are summed: float for the half types, and int64 for the
/// integers, whose wrapped sums it agrees with in the low bits.
inline ScalarType product_type(ScalarType dtype) {
  return isFloatingType(dtype) ? compute_type(dtype) : kLong;
}

/// Visits the element type that `gemm` uses for `dtype`. Integers are unsigned there, so that
/// overflow is defined.
template <class Body>
void visit_product_type(ScalarType dtype, Body&& body) {
  if (isFloatingType(dtype)) return visit_floating(compute_type(dtype), "gemm", body);
  body.template operator()<uint64_t>();
}

/// The first element of a tensor whose dtype is a `product_type`, or null if it is undefined.
template <class T>
T* elements(const TensorBase& tensor) {
  return tensor.defined() ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

}  // namespace at::cpu
