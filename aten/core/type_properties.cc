#include "taper/aten/core/type_properties.h"

#include <array>

#include "taper/aten/core/error.h"

namespace at {
namespace {

constexpr int kNumBackends = static_cast<int>(Backend::NumOptions);

constinit auto all_types = [] {
  std::array<std::array<DeprecatedTypeProperties, NumScalarTypes>, kNumBackends> types;
  for (int backend = 0; backend < kNumBackends; ++backend) {
    for (int dtype = 0; dtype < NumScalarTypes; ++dtype) {
      types[backend][dtype] = {static_cast<Backend>(backend), static_cast<ScalarType>(dtype)};
    }
  }
  return types;
}();

}  // namespace

std::string DeprecatedTypeProperties::toString() const {
  return is_undefined() ? "UndefinedType" : str(backend_, dtype_, "Type");
}

DeprecatedTypeProperties& DeprecatedTypeProperties::toBackend(Backend backend) const {
  return getDeprecatedTypeProperties(backend, dtype_);
}

DeprecatedTypeProperties& DeprecatedTypeProperties::toScalarType(ScalarType dtype) const {
  return getDeprecatedTypeProperties(backend_, dtype);
}

TensorOptions DeprecatedTypeProperties::options(int64_t device_index) const {
  return TensorOptions(dtype_).device(device_type(), device_index).layout(layout());
}

TensorOptions DeprecatedTypeProperties::options(std::optional<Device> device) const {
  if (!device) return options();
  TORCH_CHECK(device->type() == device_type(), "options: ", *this, " cannot live on ", *device);
  return options(device->index());
}

std::ostream& operator<<(std::ostream& out, const DeprecatedTypeProperties& type) {
  return out << type.toString();
}

DeprecatedTypeProperties& getDeprecatedTypeProperties(Backend backend, ScalarType dtype) {
  const auto row = static_cast<uint8_t>(backend);
  const auto column = static_cast<uint8_t>(dtype);
  TORCH_CHECK(row < kNumBackends && column < NumScalarTypes,
              "there is no tensor type with backend ", int{row}, " and dtype ", int{column});
  return all_types[row][column];
}

DeprecatedTypeProperties& CPU(ScalarType dtype) { return getVariableType(Backend::CPU, dtype); }
DeprecatedTypeProperties& CUDA(ScalarType dtype) { return getVariableType(Backend::CUDA, dtype); }
DeprecatedTypeProperties& HIP(ScalarType dtype) { return getVariableType(Backend::HIP, dtype); }

DeprecatedTypeProperties& getVariableType(Backend backend, ScalarType dtype) {
  return getDeprecatedTypeProperties(backend, dtype);
}

DeprecatedTypeProperties& getVariableType(DeviceType type, ScalarType dtype) {
  return getDeprecatedTypeProperties(backend_of(type, kStrided, isQIntType(dtype)), dtype);
}

}  // namespace at
