#pragma once

#include "taper/aten/core/scalar.h"
#include "taper/aten/core/tensor_base.h"

namespace at {

/// An input of a pointwise op: a reference to a tensor or to a number.
class Operand {
 public:
  Operand(const TensorBase& tensor) : tensor_(&tensor) {}
  Operand(const Scalar& scalar) : scalar_(&scalar) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  const TensorBase& tensor() const { return *tensor_; }
  const Scalar& scalar() const { return *scalar_; }

 private:
  const TensorBase* tensor_ = nullptr;
  const Scalar* scalar_ = nullptr;
};

/// Computes in `compute` and writes `out`, to whose sizes the operands broadcast. Tensors have any
/// dtype and strides, and `out` may coincide with one of the operands.
using PointwiseKernel = void(const TensorBase& out, ArrayRef<Operand> operands, ScalarType compute);

}  // namespace at
