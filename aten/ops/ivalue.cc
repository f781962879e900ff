#include "taper/aten/ops/ivalue.h"

#include <array>

namespace c10 {

IValue::IValue() = default;
IValue::IValue(std::nullopt_t) {}
IValue::IValue(at::Tensor tensor) : value_(std::move(tensor)) {}
IValue::IValue(ScalarType dtype) : value_(static_cast<int64_t>(dtype)) {}
IValue::IValue(Device device) : value_(device) {}
IValue::IValue(std::string text) : value_(std::move(text)) {}
IValue::IValue(std::string_view text) : IValue(std::string(text)) {}
IValue::IValue(const char* text) : IValue(std::string(text)) {}
IValue::IValue(List<int64_t> list) : value_(list) {}
IValue::IValue(List<double> list) : value_(list) {}
IValue::IValue(List<at::Tensor> list) : value_(list) {}

IValue::IValue(const Scalar& number) {
  if (number.isBoolean()) {
    value_ = number.toBool();
  } else if (number.isIntegral()) {
    value_ = number.toLong();
  } else {
    value_ = number.toDouble();
  }
}

IValue::IValue(const IValue& other) = default;
IValue::IValue(IValue&& other) noexcept = default;
IValue::~IValue() = default;

IValue& IValue::operator=(IValue other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

const at::Tensor& IValue::toTensor() const& { return get<at::Tensor>("Tensor"); }
at::Tensor& IValue::toTensor() & { return const_cast<at::Tensor&>(get<at::Tensor>("Tensor")); }
at::Tensor IValue::toTensor() && { return std::move(toTensor()); }
bool IValue::toBool() const { return get<bool>("Bool"); }
int64_t IValue::toInt() const { return get<int64_t>("Int"); }
double IValue::toDouble() const { return get<double>("Double"); }
const std::string& IValue::toStringRef() const { return get<std::string>("String"); }
Device IValue::toDevice() const { return get<Device>("Device"); }
List<int64_t> IValue::toIntList() const { return get<List<int64_t>>("IntList"); }
List<double> IValue::toDoubleList() const { return get<List<double>>("DoubleList"); }
List<at::Tensor> IValue::toTensorList() const { return get<List<at::Tensor>>("TensorList"); }
std::vector<int64_t> IValue::toIntVector() const { return toIntList().vec(); }
std::vector<double> IValue::toDoubleVector() const { return toDoubleList().vec(); }
std::vector<at::Tensor> IValue::toTensorVector() const { return toTensorList().vec(); }

Scalar IValue::toScalar() const {
  if (isBool()) return toBool();
  if (isInt()) return toInt();
  return get<double>("Scalar");
}

ScalarType IValue::toScalarType() const {
  const int64_t index = toInt();
  TORCH_CHECK(index >= 0 && index < NumScalarTypes, "IValue: ", index, " names no ScalarType");
  return static_cast<ScalarType>(index);
}

std::string IValue::tagKind() const {
  constexpr std::array<const char*, std::variant_size_v<Value>> kNames = {
      "None",   "Tensor", "Bool",    "Int",        "Double",
      "String", "Device", "IntList", "DoubleList", "TensorList"};
  return kNames.at(value_.index());
}

void IValue::fail_access(const char* expected) const {
  TORCH_CHECK(false, "IValue: Expected ", expected, " but got ", tagKind());
}

}  // namespace c10
