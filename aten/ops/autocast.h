// Mixed precision: while it is on for a device, ops cast their floating inputs there to the dtype
// that suits them. Each thread has its own settings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "taper/aten/ops/tensor.h"

namespace at::autocast {

bool is_autocast_enabled(DeviceType device);
void set_autocast_enabled(DeviceType device, bool enabled);

/// The dtype of products and convolutions: by default BFloat16 on the CPU, and Half elsewhere.
ScalarType get_autocast_dtype(DeviceType device);
void set_autocast_dtype(DeviceType device, ScalarType dtype);

/// Whether autocast on `device` would cast `tensor`: it is there, and floating but not double.
bool is_autocast_eligible(const Tensor& tensor, DeviceType device);

/// `tensor` as `dtype` if it is eligible, and otherwise as it is.
Tensor cached_cast(ScalarType dtype, const Tensor& tensor, DeviceType device = kCUDA);

/// All of a thread's settings.
struct Settings {
  static Settings current();

  /// A bit for each type of device.
  uint32_t enabled = 0;
  std::array<std::optional<ScalarType>, COMPILE_TIME_MAX_DEVICE_TYPES> dtypes{};
};

/// Changes the settings for a scope.
class Guard {
 public:
  explicit Guard(DeviceType device, std::optional<ScalarType> dtype = std::nullopt,
                 bool enabled = true);
  explicit Guard(Device device, std::optional<ScalarType> dtype = std::nullopt, bool enabled = true)
      : Guard(device.type(), dtype, enabled) {}
  explicit Guard(const Settings& settings);
  ~Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  Settings outer_ = Settings::current();
};

// LibTorch keeps the casts of weights until the outermost scope ends, and programs call these to
// tell it when. Taper keeps none, so none can be stale or lack its history.
inline void clear_cache() {}
inline bool is_autocast_cache_enabled() { return false; }
inline void set_autocast_cache_enabled(bool /*enabled*/) {}
int increment_nesting();
int decrement_nesting();

// Older spellings.
inline bool is_enabled() { return is_autocast_enabled(kCUDA); }
inline void set_enabled(bool enabled) { set_autocast_enabled(kCUDA, enabled); }
inline bool is_cpu_enabled() { return is_autocast_enabled(kCPU); }
inline void set_cpu_enabled(bool enabled) { set_autocast_enabled(kCPU, enabled); }
inline ScalarType get_autocast_gpu_dtype() { return get_autocast_dtype(kCUDA); }
inline void set_autocast_gpu_dtype(ScalarType dtype) { set_autocast_dtype(kCUDA, dtype); }
inline ScalarType get_autocast_cpu_dtype() { return get_autocast_dtype(kCPU); }
inline void set_autocast_cpu_dtype(ScalarType dtype) { set_autocast_dtype(kCPU, dtype); }

}  // namespace at::autocast
