#pragma once

// LibTorch's questions about devices, answered by whichever backends are registered.

#include <cstddef>
#include <cstdint>

#include "taper/aten/core/device_guard.h"
#include "taper/aten/core/generator.h"

namespace at {

/// Whether a device of one type can be used.
inline bool hasCUDA() { return available_devices(kCUDA) > 0; }
inline bool hasHIP() { return available_devices(kHIP) > 0; }
inline bool hasMPS() { return available_devices(kMPS) > 0; }
inline bool hasXLA() { return available_devices(kXLA) > 0; }
inline bool hasXPU() { return available_devices(kXPU) > 0; }

/// How many CUDA or HIP devices can be used.
size_t getNumGPUs();

/// The generator that ops on `device` draw from when they are given none.
const Generator& default_generator(Device device);

/// Seeds the default generator of the CPU and of every available device.
void manual_seed(uint64_t seed);

}  // namespace at

namespace torch::cuda {

/// Whether a CUDA device can be used.
bool is_available();
/// Whether a CUDA device and cuDNN can be used.
bool cudnn_is_available();
/// How many CUDA devices can be used.
c10::DeviceIndex device_count();
/// Seeds the default generator of the current CUDA device, if there is one.
void manual_seed(uint64_t seed);
/// Seeds the default generator of every CUDA device.
void manual_seed_all(uint64_t seed);
/// Waits for all work on a CUDA device, by default the current one. Throws if it is not there.
void synchronize(int64_t device_index = -1);

}  // namespace torch::cuda

namespace torch::mps {

/// Whether an MPS device can be used.
bool is_available();

}  // namespace torch::mps

namespace c10::cuda::CUDACachingAllocator {

/// Returns cached CUDA memory to the system. Without a device there is none.
void emptyCache();

}  // namespace c10::cuda::CUDACachingAllocator

namespace c10::hip::HIPCachingAllocator {

/// Returns cached HIP memory to the system. Without a device there is none.
void emptyCache();

}  // namespace c10::hip::HIPCachingAllocator
