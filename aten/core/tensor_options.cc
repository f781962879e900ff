#include "taper/aten/core/tensor_options.h"

#include "taper/aten/core/error.h"

namespace c10 {

static_assert(sizeof(TensorOptions) <= sizeof(void*), "TensorOptions must travel in one register");

TensorOptions::TensorOptions(Backend backend)
    : device_(backendToDeviceType(backend)),
      layout_(layout_from_backend(backend)),
      set_(kDevice | kLayout) {}

TensorOptions TensorOptions::merge_in(TensorOptions other) const {
  TensorOptions merged = *this;
  if (other.has_dtype()) merged.dtype_ = other.dtype_;
  if (other.has_device()) merged.device_ = other.device_;
  if (other.has_layout()) merged.layout_ = other.layout_;
  if (other.has_requires_grad()) merged.requires_grad_ = other.requires_grad_;
  if (other.has_pinned_memory()) merged.pinned_memory_ = other.pinned_memory_;
  if (other.has_memory_format()) merged.memory_format_ = other.memory_format_;
  merged.set_ |= other.set_;
  return merged;
}

std::string toString(TensorOptions options) {
  const auto field = [](const char* name, const auto& value, bool is_set) {
    return str(name, '=', std::boolalpha, value, is_set ? ", " : " (default), ");
  };
  const std::optional<MemoryFormat> format = options.memory_format_opt();
  return str("TensorOptions(", field("dtype", options.dtype(), options.has_dtype()),
             field("device", options.device(), options.has_device()),
             field("layout", options.layout(), options.has_layout()),
             field("requires_grad", options.requires_grad(), options.has_requires_grad()),
             field("pinned_memory", options.pinned_memory(), options.has_pinned_memory()),
             "memory_format=", format ? str(*format) : "(nullopt)", ')');
}

std::ostream& operator<<(std::ostream& out, TensorOptions options) {
  return out << toString(options);
}

}  // namespace c10
