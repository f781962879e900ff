#include "taper/aten/ops/optimizer/shapes.h"

namespace at::shape {

void check_update(const char* op, const TensorBase& param,
                  std::initializer_list<const TensorBase*> operands) {
  TORCH_CHECK_NOT_IMPLEMENTED(param.is_floating_point(), op, ": not implemented for '",
                              param.scalar_type(), "'; parameters must have a floating type");
  for (const TensorBase* operand : operands) {
    if (!operand->defined()) continue;
    const ScalarType dtype = operand->scalar_type();
    TORCH_CHECK(operand->sizes() == param.sizes() &&
                    (dtype == param.scalar_type() || dtype == compute_type(param.scalar_type())),
                op, ": a gradient or state of ", dtype, operand->sizes(),
                " does not match its parameter of ", param.scalar_type(), param.sizes());
  }
}

}  // namespace at::shape
