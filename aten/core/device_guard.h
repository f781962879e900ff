#pragma once

#include <optional>

#include "taper/aten/core/device.h"

namespace at {
class Generator;
}  // namespace at

namespace c10 {

/// What a backend tells the library about its type of device. Indices passed to it are valid.
class DeviceRuntime {
 public:
  virtual ~DeviceRuntime();

  /// How many devices there are. It does not throw.
  virtual DeviceIndex device_count() const = 0;
  /// Why there are none, for error messages.
  virtual std::string why_unavailable() const { return "its backend found no device"; }

  /// The calling thread's current device.
  virtual DeviceIndex current_device() const = 0;
  virtual void set_device(DeviceIndex index) = 0;

  /// The generator that ops on a device draw from when they are given none.
  virtual const at::Generator& default_generator(DeviceIndex index) = 0;

  /// Waits for all work queued on a device.
  virtual void synchronize(DeviceIndex /*index*/) {}
  /// Returns cached memory to the system.
  virtual void empty_cache() {}
  /// Whether the vendor's library of network kernels, such as cuDNN, can be used.
  virtual bool has_dnn_library() const { return false; }
};

/// Makes `runtime` serve a device type other than the CPU, or none if null. The caller keeps it
/// alive.
void register_device_runtime(DeviceType type, DeviceRuntime* runtime);

/// The runtime of a device type; null for the CPU and for a type without a backend.
DeviceRuntime* device_runtime(DeviceType type);

/// How many devices of a type can be used: 1 for the CPU, and 0 for a type without a backend.
DeviceIndex available_devices(DeviceType type);

/// Throws, saying why, unless `device` can be used.
void check_device_available(Device device);

/// An available `device` as tensors record it: the CPU without an index, any other with one.
Device resolve_device(Device device);

/// Makes a device current on this thread for a scope. One without an index changes nothing.
class DeviceGuard {
 public:
  explicit DeviceGuard(Device device);
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

  /// Switches to another device of the same type.
  void reset_device(Device device);
  void set_index(DeviceIndex index) { reset_device(Device(original_.type(), index)); }

  /// The device that is current again after the scope.
  Device original_device() const { return original_; }
  /// The device that this guard last set.
  Device current_device() const { return current_; }

 private:
  Device original_;
  Device current_;
};

/// A DeviceGuard that does nothing until it is given a device.
class OptionalDeviceGuard {
 public:
  OptionalDeviceGuard() = default;
  explicit OptionalDeviceGuard(std::optional<Device> device);

  /// Switches to `device`, starting the guard if need be.
  void reset_device(Device device);

  /// As for DeviceGuard, once it has started.
  std::optional<Device> original_device() const;
  std::optional<Device> current_device() const;

 private:
  std::optional<DeviceGuard> guard_;
};

}  // namespace c10
