#include "taper/aten/cuda/cudnn/fusion.h"

#include <span>
#include <utility>

namespace at::cuda::cudnn {
namespace {

Descriptor pointwise(cudnnPointwiseMode_t mode, cudnnDataType_t precision) {
  Descriptor how(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  how.set(CUDNN_ATTR_POINTWISE_MODE, mode);
  how.set(CUDNN_ATTR_POINTWISE_MATH_PREC, precision);
  return how;
}

}  // namespace

Form Form::dense(const Dims& sizes, cudnnDataType_t type) {
  return {sizes, {sizes[1] * sizes[2] * sizes[3], sizes[2] * sizes[3], sizes[3], 1}, type};
}

Form Form::transposed() const {
  Form result = *this;
  std::swap(result.sizes[2], result.sizes[3]);
  std::swap(result.strides[2], result.strides[3]);
  return result;
}

Fusion::Value Fusion::stored(int64_t id, const Form& form) {
  return declare(id, form, std::nullopt);
}

Fusion::Value Fusion::number(int64_t id) {
  return declare(id, Form::dense({1, 1, 1, 1}), CUDNN_ATTR_TENSOR_IS_BY_VALUE);
}

Fusion::Value Fusion::passing(const Form& form) {
  return declare(next_id_++, form, CUDNN_ATTR_TENSOR_IS_VIRTUAL);
}

Fusion::Value Fusion::product(const Value& a, const Value& b, const Value& result) {
  Descriptor how(CUDNN_BACKEND_MATMUL_DESCRIPTOR);
  how.set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_DATA_FLOAT);
  Descriptor operation(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_DESC, keep(std::move(how)));
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, *a.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_BDESC, *b.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, *result.descriptor);
  add(std::move(operation));
  return result;
}

Fusion::Value Fusion::reduce(cudnnReduceTensorOp_t how, const Value& x, const Value& result) {
  Descriptor reduction(CUDNN_BACKEND_REDUCTION_DESCRIPTOR);
  reduction.set(CUDNN_ATTR_REDUCTION_OPERATOR, how);
  reduction.set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_DATA_FLOAT);
  Descriptor operation(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_REDUCTION_DESC, keep(std::move(reduction)));
  operation.set(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, *x.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, *result.descriptor);
  add(std::move(operation));
  return result;
}

Fusion::Value Fusion::reshape(const Value& x, const Value& result) {
  Descriptor operation(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, *x.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, *result.descriptor);
  add(std::move(operation));
  return result;
}

Fusion::Value Fusion::map(cudnnPointwiseMode_t mode, std::initializer_list<Value> operands,
                          const Value& result) {
  const bool compares = result.form.type == CUDNN_DATA_BOOLEAN;
  return add_pointwise(pointwise(mode, compares ? CUDNN_DATA_BOOLEAN : CUDNN_DATA_FLOAT), operands,
                       result);
}

Fusion::Value Fusion::map(cudnnPointwiseMode_t mode, std::initializer_list<Value> operands) {
  return map(mode, operands, passing(Form::dense(operands.begin()->form.sizes)));
}

Fusion::Value Fusion::positions(const Value& x, int64_t axis) {
  Descriptor how = pointwise(CUDNN_POINTWISE_GEN_INDEX, CUDNN_DATA_FLOAT);
  how.set(CUDNN_ATTR_POINTWISE_AXIS, axis);
  return add_pointwise(std::move(how), {x}, passing(x.form.as(CUDNN_DATA_INT32)));
}

std::optional<Descriptor> Fusion::finish(cudnnHandle_t handle) const {
  if (!is_supported_) return std::nullopt;
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  if (handle) graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations_);
  if (!is_supported(graph.finalize(), "describing a graph")) return std::nullopt;
  return graph;
}

Fusion::Value Fusion::declare(int64_t id, const Form& form,
                              std::optional<Descriptor::Attribute> flag) {
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, form.type);
  tensor.set(CUDNN_ATTR_TENSOR_DIMENSIONS, std::span<const int64_t>(form.sizes));
  tensor.set(CUDNN_ATTR_TENSOR_STRIDES, std::span<const int64_t>(form.strides));
  tensor.set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id);
  tensor.set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, kAlignment);
  if (flag) tensor.set(*flag, true);
  return {form, &keep(std::move(tensor))};
}

Fusion::Value Fusion::add_pointwise(Descriptor how, std::initializer_list<Value> operands,
                                    const Value& result) {
  constexpr Descriptor::Attribute kOperands[] = {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                                                 CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                                 CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, keep(std::move(how)));
  for (const auto* name = kOperands; const Value& operand : operands) {
    operation.set(*name++, *operand.descriptor);
  }
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, *result.descriptor);
  add(std::move(operation));
  return result;
}

const Descriptor& Fusion::keep(Descriptor part) {
  check_status(part.finalize(), "describing a tensor or an operator");
  return parts_.emplace_back(std::move(part));
}

void Fusion::add(Descriptor operation) {
  is_supported_ &= is_supported(operation.finalize(), "describing an operation");
  operations_.push_back(std::move(operation));
}

}  // namespace at::cuda::cudnn
