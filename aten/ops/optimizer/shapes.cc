#include "taper/aten/ops/optimizer/shapes.h"

namespace at::shape {
namespace {

void check_operands(const char* op, ArrayRef<TensorBase> params, ArrayRef<TensorBase> operands) {
  TORCH_CHECK(operands.size() == params.size(), op, ": got ", operands.size(),
              " gradients or states for ", params.size(), " parameters");
  for (size_t i = 0; i < params.size(); ++i) {
    const TensorBase &param = params[i], &operand = operands[i];
    const ScalarType dtype = operand.scalar_type();
    TORCH_CHECK(operand.sizes() == param.sizes() &&
                    (dtype == param.scalar_type() || dtype == compute_type(param.scalar_type())),
                op, ": a gradient or state of ", dtype, operand.sizes(),
                " does not match its parameter of ", param.scalar_type(), param.sizes());
  }
}

}  // namespace

void check_update(const char* op, ArrayRef<TensorBase> params, TensorLists required,
                  TensorLists optional) {
  for (const TensorBase& param : params) {
    TORCH_CHECK_NOT_IMPLEMENTED(param.is_floating_point(), op, ": not implemented for '",
                                param.scalar_type(), "'; parameters must have a floating type");
  }
  for (const ArrayRef<TensorBase> operands : required) check_operands(op, params, operands);
  for (const ArrayRef<TensorBase> operands : optional) {
    if (!operands.empty()) check_operands(op, params, operands);
  }
}

void check_single(const char* op, const TensorBase& tensor, ScalarType dtype) {
  TORCH_CHECK(tensor.numel() == 1 && tensor.scalar_type() == dtype, op, ": expected a single ",
              dtype, ", but got ", tensor.scalar_type(), tensor.sizes());
}

}  // namespace at::shape
