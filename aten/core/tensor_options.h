#pragma once

#include <iosfwd>
#include <string>
#include <type_traits>

#include "taper/aten/core/backend.h"
#include "taper/aten/core/device.h"
#include "taper/aten/core/layout.h"
#include "taper/aten/core/scalar_type.h"

namespace c10 {

/// The properties of a tensor to be made, each of them set or left to the op. Pass it by value.
///
/// `x(value)` returns a copy with property x set, or unset for `nullopt`. `x()` reads it or its
/// default, `has_x()` says whether it is set, and `x_opt()` reads it only if so.
class TensorOptions {
 public:
  constexpr TensorOptions() = default;
  constexpr TensorOptions(ScalarType dtype) : dtype_(dtype), set_(kDtype) {}
  constexpr TensorOptions(caffe2::TypeMeta dtype) : TensorOptions(dtype.toScalarType()) {}
  constexpr TensorOptions(Device device) : device_(device), set_(kDevice) {}
  constexpr TensorOptions(DeviceType type) : TensorOptions(Device(type)) {}
  TensorOptions(DeviceType type, int64_t index) : TensorOptions(Device(type, index)) {}
  constexpr TensorOptions(Layout layout) : layout_(layout), set_(kLayout) {}
  constexpr TensorOptions(MemoryFormat format) : memory_format_(format), set_(kMemoryFormat) {}
  TensorOptions(Backend backend);
  /// Names a device. It is a template so that a literal 0 does not pass for a null string.
  template <class Name, class = std::enable_if_t<std::is_convertible_v<const Name&, std::string>>>
  TensorOptions(const Name& device) : TensorOptions(Device(device)) {}

  [[nodiscard]] TensorOptions dtype(std::optional<ScalarType> dtype) const {
    return with(kDtype, &TensorOptions::dtype_, dtype);
  }
  [[nodiscard]] TensorOptions dtype(caffe2::TypeMeta type) const {
    return dtype(type.toScalarType());
  }
  template <class T>
  [[nodiscard]] TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }
  caffe2::TypeMeta dtype() const { return scalarTypeToTypeMeta(scalar_type()); }
  bool has_dtype() const { return has(kDtype); }
  std::optional<caffe2::TypeMeta> dtype_opt() const {
    return if_set(kDtype, scalarTypeToTypeMeta(dtype_));
  }

  /// The dtype as a ScalarType.
  ScalarType scalar_type() const {
    return has_dtype() ? dtype_ : get_default_dtype_as_scalartype();
  }
  /// The dtype if it is set, and otherwise `fallback`.
  ScalarType scalar_type_or(ScalarType fallback) const { return has_dtype() ? dtype_ : fallback; }

  [[nodiscard]] TensorOptions device(std::optional<Device> device) const {
    return with(kDevice, &TensorOptions::device_, device);
  }
  [[nodiscard]] TensorOptions device(DeviceType type, int64_t index) const {
    return device(Device(type, index));
  }
  [[nodiscard]] TensorOptions device(const char* name) const { return device(Device(name)); }
  Device device() const { return device_; }
  bool has_device() const { return has(kDevice); }
  std::optional<Device> device_opt() const { return if_set(kDevice, device_); }
  DeviceIndex device_index() const { return device_.index(); }

  [[nodiscard]] TensorOptions layout(std::optional<Layout> layout) const {
    return with(kLayout, &TensorOptions::layout_, layout);
  }
  Layout layout() const { return layout_; }
  bool has_layout() const { return has(kLayout); }
  std::optional<Layout> layout_opt() const { return if_set(kLayout, layout_); }
  bool is_sparse() const { return layout_ == kSparse; }

  [[nodiscard]] TensorOptions requires_grad(std::optional<bool> requires_grad) const {
    return with(kRequiresGrad, &TensorOptions::requires_grad_, requires_grad);
  }
  bool requires_grad() const { return requires_grad_; }
  bool has_requires_grad() const { return has(kRequiresGrad); }
  std::optional<bool> requires_grad_opt() const { return if_set(kRequiresGrad, requires_grad_); }

  [[nodiscard]] TensorOptions pinned_memory(std::optional<bool> pinned_memory) const {
    return with(kPinnedMemory, &TensorOptions::pinned_memory_, pinned_memory);
  }
  bool pinned_memory() const { return pinned_memory_; }
  bool has_pinned_memory() const { return has(kPinnedMemory); }
  std::optional<bool> pinned_memory_opt() const { return if_set(kPinnedMemory, pinned_memory_); }

  [[nodiscard]] TensorOptions memory_format(std::optional<MemoryFormat> format) const {
    return with(kMemoryFormat, &TensorOptions::memory_format_, format);
  }
  bool has_memory_format() const { return has(kMemoryFormat); }
  std::optional<MemoryFormat> memory_format_opt() const {
    return if_set(kMemoryFormat, memory_format_);
  }

  /// The backend that a tensor with these options belongs to.
  Backend backend() const { return backend_of(device_.type(), layout_, isQIntType(dtype_)); }

  /// Whether both give the same backend and dtype.
  bool type_equal(TensorOptions other) const {
    return backend() == other.backend() && scalar_type() == other.scalar_type();
  }

  /// These options, overridden by each property that `other` sets.
  [[nodiscard]] TensorOptions merge_in(TensorOptions other) const;

 private:
  enum Property : uint8_t {
    kDtype = 1 << 0,
    kDevice = 1 << 1,
    kLayout = 1 << 2,
    kRequiresGrad = 1 << 3,
    kPinnedMemory = 1 << 4,
    kMemoryFormat = 1 << 5,
  };

  bool has(Property property) const { return (set_ & property) != 0; }

  template <class T>
  std::optional<T> if_set(Property property, T value) const {
    return has(property) ? std::optional<T>(value) : std::nullopt;
  }

  template <class T>
  TensorOptions with(Property property, T TensorOptions::* member, std::optional<T> value) const {
    TensorOptions result = *this;
    result.*member = value ? *value : TensorOptions().*member;
    result.set_ = value ? set_ | property : set_ & ~property;
    return result;
  }

  // A property that is not set holds its default, so that reading it takes no branch.
  Device device_ = kCPU;
  ScalarType dtype_ = ScalarType::Undefined;
  Layout layout_ = kStrided;
  MemoryFormat memory_format_ = MemoryFormat::Contiguous;
  bool requires_grad_ = false;
  bool pinned_memory_ = false;
  uint8_t set_ = 0;
};

/// Options with one property set.
inline TensorOptions dtype(ScalarType dtype) { return dtype; }
inline TensorOptions dtype(caffe2::TypeMeta dtype) { return dtype; }
template <class T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions device(const char* name) { return name; }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions memory_format(MemoryFormat format) { return format; }
inline TensorOptions requires_grad(bool requires_grad = true) {
  return TensorOptions().requires_grad(requires_grad);
}

/// Lists every property, and marks those that are not set.
std::string toString(TensorOptions options);
std::ostream& operator<<(std::ostream& out, TensorOptions options);

}  // namespace c10
