// DLPack's names for dtypes and devices. Each function throws if the other side has none.
#pragma once

#include <cstdint>

#include "taper/aten/dlpack/dlpack.gen.h"
#include "taper/aten/ops/tensor.h"

namespace at {

/// The dtype of `tensor`, and the way back.
DLDataType getDLDataType(const Tensor& tensor);
ScalarType toScalarType(const DLDataType& dtype);

/// A device, and the way back. Pinned host memory counts as the CPU's.
DLDevice torchDeviceToDLDevice(Device device);
Device dlDeviceToTorchDevice(DLDeviceType type, int32_t index, void* data = nullptr);

/// The device with the type of `tensor`'s and the index `device_id`.
DLDevice getDLContext(const Tensor& tensor, const int64_t& device_id);

}  // namespace at
