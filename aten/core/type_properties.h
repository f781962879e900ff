#pragma once

#include <string>

#include "taper/aten/core/tensor_options.h"

namespace at {

/// A backend and a dtype: what `Tensor::type()` returns. It converts to TensorOptions, which
/// replaced it. There is one object for each pair, so their addresses can be compared.
class DeprecatedTypeProperties {
 public:
  constexpr DeprecatedTypeProperties() = default;
  constexpr DeprecatedTypeProperties(Backend backend, ScalarType dtype)
      : backend_(backend), dtype_(dtype) {}

  Backend backend() const { return backend_; }
  Layout layout() const { return layout_from_backend(backend_); }
  DeviceType device_type() const { return backendToDeviceType(backend_); }
  ScalarType scalarType() const { return dtype_; }
  caffe2::TypeMeta typeMeta() const { return scalarTypeToTypeMeta(dtype_); }
  bool is_undefined() const {
    return backend_ == Backend::Undefined || dtype_ == ScalarType::Undefined;
  }
  bool is_cuda() const { return !is_undefined() && device_type() == kCUDA; }
  bool is_sparse() const { return isSparse(backend_); }

  /// A name such as "CPUFloatType".
  std::string toString() const;

  /// The type that differs from this one in its backend, or in its dtype.
  DeprecatedTypeProperties& toBackend(Backend backend) const;
  DeprecatedTypeProperties& toScalarType(ScalarType dtype) const;
  DeprecatedTypeProperties& cpu() const { return toBackend(Backend::CPU); }
  DeprecatedTypeProperties& cuda() const { return toBackend(Backend::CUDA); }
  DeprecatedTypeProperties& hip() const { return toBackend(Backend::HIP); }

  /// Options that make a tensor of this type on the device with the given index, or on `device`.
  TensorOptions options(int64_t device_index = -1) const;
  TensorOptions options(std::optional<Device> device) const;
  operator TensorOptions() const { return options(); }

  bool operator==(const DeprecatedTypeProperties& other) const {
    return backend_ == other.backend_ && dtype_ == other.dtype_;
  }
  bool operator!=(const DeprecatedTypeProperties& other) const { return !(*this == other); }

 private:
  Backend backend_ = Backend::Undefined;
  ScalarType dtype_ = ScalarType::Undefined;
};

std::ostream& operator<<(std::ostream& out, const DeprecatedTypeProperties& type);

/// The one object for a backend and a dtype. The backend need not be available.
DeprecatedTypeProperties& getDeprecatedTypeProperties(Backend backend, ScalarType dtype);

/// The dense type of a dtype on one kind of device.
DeprecatedTypeProperties& CPU(ScalarType dtype);
DeprecatedTypeProperties& CUDA(ScalarType dtype);
DeprecatedTypeProperties& HIP(ScalarType dtype);

/// Every tensor is a variable, so this is `getDeprecatedTypeProperties`.
DeprecatedTypeProperties& getVariableType(Backend backend, ScalarType dtype);
DeprecatedTypeProperties& getVariableType(DeviceType type, ScalarType dtype);

}  // namespace at
