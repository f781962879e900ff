// The free operators on tensors. Each is the pointwise op of the same meaning.
#pragma once

#include "taper/aten/ops/tensor.h"

namespace at {

/// Adds.
Tensor operator+(const Tensor& x, const Tensor& y);
Tensor operator+(const Tensor& x, const Scalar& y);
Tensor operator+(const Scalar& x, const Tensor& y);

/// Subtracts.
Tensor operator-(const Tensor& x, const Tensor& y);
Tensor operator-(const Tensor& x, const Scalar& y);
Tensor operator-(const Scalar& x, const Tensor& y);

/// Multiplies.
Tensor operator*(const Tensor& x, const Tensor& y);
Tensor operator*(const Tensor& x, const Scalar& y);
Tensor operator*(const Scalar& x, const Tensor& y);

/// Divides. Integers give a floating-point quotient.
Tensor operator/(const Tensor& x, const Tensor& y);
Tensor operator/(const Tensor& x, const Scalar& y);
Tensor operator/(const Scalar& x, const Tensor& y);

/// Computes the remainder that has the sign of `y`.
Tensor operator%(const Tensor& x, const Tensor& y);
Tensor operator%(const Tensor& x, const Scalar& y);
Tensor operator%(const Scalar& x, const Tensor& y);

/// Computes the bitwise and.
Tensor operator&(const Tensor& x, const Tensor& y);
Tensor operator&(const Tensor& x, const Scalar& y);
Tensor operator&(const Scalar& x, const Tensor& y);

/// Computes the bitwise or.
Tensor operator|(const Tensor& x, const Tensor& y);
Tensor operator|(const Tensor& x, const Scalar& y);
Tensor operator|(const Scalar& x, const Tensor& y);

/// Computes the bitwise exclusive or.
Tensor operator^(const Tensor& x, const Tensor& y);
Tensor operator^(const Tensor& x, const Scalar& y);
Tensor operator^(const Scalar& x, const Tensor& y);

/// Marks the equal values.
Tensor operator==(const Tensor& x, const Tensor& y);
Tensor operator==(const Tensor& x, const Scalar& y);
Tensor operator==(const Scalar& x, const Tensor& y);

/// Marks the unequal values.
Tensor operator!=(const Tensor& x, const Tensor& y);
Tensor operator!=(const Tensor& x, const Scalar& y);
Tensor operator!=(const Scalar& x, const Tensor& y);

/// Marks where `x` is less.
Tensor operator<(const Tensor& x, const Tensor& y);
Tensor operator<(const Tensor& x, const Scalar& y);
Tensor operator<(const Scalar& x, const Tensor& y);

/// Marks where `x` is less or equal.
Tensor operator<=(const Tensor& x, const Tensor& y);
Tensor operator<=(const Tensor& x, const Scalar& y);
Tensor operator<=(const Scalar& x, const Tensor& y);

/// Marks where `x` is greater.
Tensor operator>(const Tensor& x, const Tensor& y);
Tensor operator>(const Tensor& x, const Scalar& y);
Tensor operator>(const Scalar& x, const Tensor& y);

/// Marks where `x` is greater or equal.
Tensor operator>=(const Tensor& x, const Tensor& y);
Tensor operator>=(const Tensor& x, const Scalar& y);
Tensor operator>=(const Scalar& x, const Tensor& y);

}  // namespace at
