#pragma once

// Turns a run-time dtype into a template argument. This header is C++20 and not public.
//
//   visit_floating(self.scalar_type(), "softmax", [&]<class T>() { ... });

#include <cstdint>

#include "taper/aten/core/error.h"
#include "taper/aten/core/scalar_type.h"

namespace c10 {

/// Throws NotImplementedError: `op` has no kernel for `dtype`.
[[noreturn]] inline void fail_dtype(std::string_view op, ScalarType dtype) {
  detail::fail_check<NotImplementedError>(
      "", {op, ": not implemented for '", dtype, "'; convert the tensor with to()"});
}

/// The one of Float, Double and Long that a kernel for only those three takes a real `dtype` in.
constexpr ScalarType holding_type(ScalarType dtype) {
  return isFloatingType(dtype) ? compute_type(dtype) : kLong;
}

/// Returns `body.operator()<T>()` for the listed type `T` that `dtype` names, and throws if none
/// does.
template <class T, class... Rest, class Body>
decltype(auto) visit_dtype(ScalarType dtype, std::string_view op, Body&& body) {
  if (dtype == CppTypeToScalarType<T>::value) return body.template operator()<T>();
  if constexpr (sizeof...(Rest) > 0) {
    return visit_dtype<Rest...>(dtype, op, body);
  } else {
    fail_dtype(op, dtype);
  }
}

/// Visits float and double.
template <class Body>
decltype(auto) visit_floating(ScalarType dtype, std::string_view op, Body&& body) {
  return visit_dtype<float, double>(dtype, op, body);
}

/// Visits the ten dtypes that arithmetic supports: bool, five integer and four floating types.
template <class Body>
decltype(auto) visit_all(ScalarType dtype, std::string_view op, Body&& body) {
  return visit_dtype<float, int64_t, double, bool, int32_t, uint8_t, int8_t, int16_t, Half,
                     BFloat16>(dtype, op, body);
}

/// Visits the dtypes that can be stored and converted: `visit_all`'s and the wide unsigned types.
template <class Body>
decltype(auto) visit_storable(ScalarType dtype, std::string_view op, Body&& body) {
  return visit_dtype<float, int64_t, double, bool, int32_t, uint8_t, int8_t, int16_t, Half,
                     BFloat16, uint16_t, uint32_t, uint64_t>(dtype, op, body);
}

/// Visits those and the complex types.
template <class Body>
decltype(auto) visit_numbers(ScalarType dtype, std::string_view op, Body&& body) {
  if (!isComplexType(dtype)) return visit_storable(dtype, op, body);
  return visit_dtype<complex<float>, complex<double>, complex<Half>>(dtype, op, body);
}

/// Visits the unsigned integer as wide as `dtype`, for kernels that only move elements.
template <class Body>
decltype(auto) visit_element_size(ScalarType dtype, std::string_view op, Body&& body) {
  switch (elementSize(dtype)) {
    case 1:
      return body.template operator()<uint8_t>();
    case 2:
      return body.template operator()<uint16_t>();
    case 4:
      return body.template operator()<uint32_t>();
    case 8:
      return body.template operator()<uint64_t>();
    default:
      fail_dtype(op, dtype);
  }
}

}  // namespace c10
