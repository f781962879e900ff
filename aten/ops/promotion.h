#pragma once

#include "taper/aten/core/operand.h"

namespace at {

/// Finds the dtype in which several operands meet. A 0-dimensional tensor or a number can raise the
/// category (bool, integer, floating, complex) of an operand with dimensions, but not its width.
class Promotion {
 public:
  void add(const Operand& operand);
  ScalarType result() const;

 private:
  ScalarType dimensioned_ = ScalarType::Undefined;
  ScalarType zero_dim_ = ScalarType::Undefined;
  ScalarType number_ = ScalarType::Undefined;
};

/// Returns the dtype of `a + b`.
ScalarType result_type(const TensorBase& a, const TensorBase& b);
ScalarType result_type(const TensorBase& a, const Scalar& b);
ScalarType result_type(const Scalar& a, const TensorBase& b);
ScalarType result_type(const Scalar& a, const Scalar& b);

inline ScalarType promote_types(ScalarType a, ScalarType b) { return promoteTypes(a, b); }
inline bool can_cast(ScalarType from, ScalarType to) { return canCast(from, to); }

}  // namespace at
