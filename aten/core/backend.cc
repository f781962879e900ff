#include "taper/aten/core/backend.h"

#include <array>

#include "taper/aten/core/error.h"

namespace c10 {
namespace {

struct Description {
  const char* name;
  DeviceType device_type;
  Layout layout;
  bool quantized = false;
};

constexpr std::array<Description, static_cast<size_t>(Backend::Undefined)> kBackends = {{
    {"CPU", kCPU, kStrided},
    {"CUDA", kCUDA, kStrided},
    {"HIP", kHIP, kStrided},
    {"VE", kVE, kStrided},
    {"FPGA", kFPGA, kStrided},
    {"IPU", kIPU, kStrided},
    {"XPU", kXPU, kStrided},
    {"MAIA", kMAIA, kStrided},
    {"XLA", kXLA, kStrided},
    {"Vulkan", kVulkan, kStrided},
    {"Metal", kMetal, kStrided},
    {"Meta", kMeta, kStrided},
    {"MPS", kMPS, kStrided},
    {"HPU", kHPU, kStrided},
    {"Lazy", kLazy, kStrided},
    {"MTIA", kMTIA, kStrided},
    {"PrivateUse1", kPrivateUse1, kStrided},
    {"SparseCPU", kCPU, kSparse},
    {"SparseCUDA", kCUDA, kSparse},
    {"SparseHIP", kHIP, kSparse},
    {"SparseXPU", kXPU, kSparse},
    {"SparsePrivateUse1", kPrivateUse1, kSparse},
    {"SparseCsrCPU", kCPU, kSparseCsr},
    {"SparseCsrCUDA", kCUDA, kSparseCsr},
    {"MkldnnCPU", kCPU, kMkldnn},
    {"QuantizedCPU", kCPU, kStrided, true},
    {"QuantizedCUDA", kCUDA, kStrided, true},
    {"QuantizedXPU", kXPU, kStrided, true},
    {"QuantizedPrivateUse1", kPrivateUse1, kStrided, true},
}};

bool is_defined(Backend backend) { return static_cast<uint8_t>(backend) < kBackends.size(); }

const Description& describe(Backend backend) {
  TORCH_CHECK(is_defined(backend), "the Undefined backend has no device and no layout");
  return kBackends[static_cast<uint8_t>(backend)];
}

}  // namespace

Backend detail::find_backend(DeviceType type, Layout layout, bool quantized) {
  // The compressed sparse layouts share their kernels.
  const bool compressed = layout == kSparseCsc || layout == kSparseBsr || layout == kSparseBsc;
  const Layout served = compressed ? kSparseCsr : layout;
  for (size_t i = 0; i < kBackends.size(); ++i) {
    const Description& backend = kBackends[i];
    if (backend.device_type == type && backend.layout == served && backend.quantized == quantized) {
      return static_cast<Backend>(i);
    }
  }
  TORCH_CHECK_NOT_IMPLEMENTED(false, "there is no backend for ", quantized ? "quantized " : "",
                              layout, " tensors on device type ", type);
}

DeviceType backendToDeviceType(Backend backend) { return describe(backend).device_type; }

Layout layout_from_backend(Backend backend) { return describe(backend).layout; }

bool isSparse(Backend backend) {
  return is_defined(backend) && describe(backend).layout == kSparse;
}

const char* toString(Backend backend) {
  return is_defined(backend) ? describe(backend).name : "Undefined";
}

std::ostream& operator<<(std::ostream& out, Backend backend) { return out << toString(backend); }

}  // namespace c10
