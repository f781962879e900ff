#pragma once

#include <cstdint>
#include <iosfwd>

#include "taper/aten/core/device.h"
#include "taper/aten/core/layout.h"

namespace c10 {

/// A set of kernels: a device type with a layout, or with quantized elements.
enum class Backend : int8_t {
  CPU,
  CUDA,
  HIP,
  VE,
  FPGA,
  IPU,
  XPU,
  MAIA,
  XLA,
  Vulkan,
  Metal,
  Meta,
  MPS,
  HPU,
  Lazy,
  MTIA,
  PrivateUse1,
  SparseCPU,
  SparseCUDA,
  SparseHIP,
  SparseXPU,
  SparsePrivateUse1,
  SparseCsrCPU,
  SparseCsrCUDA,
  MkldnnCPU,
  QuantizedCPU,
  QuantizedCUDA,
  QuantizedXPU,
  QuantizedPrivateUse1,
  Undefined,
  NumOptions
};

static_assert(static_cast<int>(Backend::NumOptions) <= 32, "a set of backends must fit in 32 bits");

namespace detail {
Backend find_backend(DeviceType type, Layout layout, bool quantized);
}  // namespace detail

/// The backend that serves a layout on a device type. Throws if there is none.
inline Backend backend_of(DeviceType type, Layout layout, bool quantized = false) {
  if (type == kCPU && layout == kStrided && !quantized) return Backend::CPU;
  return detail::find_backend(type, layout, quantized);
}

/// The device type that a backend runs on.
DeviceType backendToDeviceType(Backend backend);

/// The layout of a backend's tensors.
Layout layout_from_backend(Backend backend);

/// Whether a backend holds sparse COO tensors.
bool isSparse(Backend backend);

/// The enumerator's name, such as "SparseCPU".
const char* toString(Backend backend);
std::ostream& operator<<(std::ostream& out, Backend backend);

}  // namespace c10
