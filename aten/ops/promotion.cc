#include "taper/aten/ops/promotion.h"

namespace at {
namespace {

int category(ScalarType dtype) {
  if (dtype == ScalarType::Undefined) return 0;
  if (dtype == kBool) return 1;
  if (isComplexType(dtype)) return 4;
  return isFloatingType(dtype) ? 3 : 2;
}

ScalarType joined(ScalarType a, ScalarType b) {
  return a == ScalarType::Undefined || a == b ? b : promoteTypes(a, b);
}

ScalarType dtype_of(const Scalar& number) {
  if (number.isBoolean()) return kBool;
  if (number.isFloatingPoint()) return get_default_dtype_as_scalartype();
  return number.isComplex() ? toComplexType(get_default_dtype_as_scalartype()) : kLong;
}

ScalarType raised(ScalarType strong, ScalarType weak) {
  if (category(weak) <= category(strong)) return strong;
  return isFloatingType(strong) ? toComplexType(strong) : weak;
}

ScalarType promoted(const Operand& a, const Operand& b) {
  Promotion promotion;
  promotion.add(a);
  promotion.add(b);
  return promotion.result();
}

}  // namespace

void Promotion::add(const Operand& operand) {
  if (!operand.is_tensor()) {
    number_ = joined(number_, dtype_of(operand.scalar()));
    return;
  }
  const TensorImpl& tensor = operand.tensor().defined_impl("result_type");
  ScalarType& group = tensor.sizes().empty() ? zero_dim_ : dimensioned_;
  group = joined(group, tensor.scalar_type());
}

ScalarType Promotion::result() const { return raised(dimensioned_, raised(zero_dim_, number_)); }

ScalarType result_type(const TensorBase& a, const TensorBase& b) { return promoted(a, b); }
ScalarType result_type(const TensorBase& a, const Scalar& b) { return promoted(a, b); }
ScalarType result_type(const Scalar& a, const TensorBase& b) { return promoted(a, b); }
ScalarType result_type(const Scalar& a, const Scalar& b) { return promoted(a, b); }

}  // namespace at
