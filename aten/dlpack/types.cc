#include "taper/aten/dlpack/types.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "taper/aten/core/error.h"

namespace at {
namespace {

// The width tells apart the dtypes that share a code.
constexpr std::pair<ScalarType, DLDataTypeCode> kDtypes[] = {
    {kBool, kDLBool},
    {kChar, kDLInt},
    {kShort, kDLInt},
    {kInt, kDLInt},
    {kLong, kDLInt},
    {kByte, kDLUInt},
    {kUInt16, kDLUInt},
    {kUInt32, kDLUInt},
    {kUInt64, kDLUInt},
    {kHalf, kDLFloat},
    {kFloat, kDLFloat},
    {kDouble, kDLFloat},
    {kBFloat16, kDLBfloat},
    {kComplexHalf, kDLComplex},
    {kComplexFloat, kDLComplex},
    {kComplexDouble, kDLComplex},
};

// A type of device is exported as its first entry.
constexpr std::pair<DeviceType, DLDeviceType> kDevices[] = {
    {kCPU, kDLCPU},  {kCPU, kDLCUDAHost}, {kCPU, kDLROCMHost},       {kCUDA, kDLCUDA},
    {kHIP, kDLROCM}, {kMAIA, kDLMAIA},    {kPrivateUse1, kDLExtDev},
};

uint8_t bits_of(ScalarType dtype) { return static_cast<uint8_t>(elementSize(dtype) * CHAR_BIT); }

}  // namespace

DLDataType getDLDataType(const Tensor& tensor) {
  const ScalarType dtype = tensor.scalar_type();
  const auto* entry = std::ranges::find_if(kDtypes, [&](auto e) { return e.first == dtype; });
  TORCH_CHECK(entry != std::end(kDtypes), "toDLPack: the dtype ", dtype,
              " is not supported by DLPack");
  return {static_cast<uint8_t>(entry->second), bits_of(dtype), 1};
}

ScalarType toScalarType(const DLDataType& dtype) {
  const auto* entry = std::ranges::find_if(
      kDtypes, [&](auto e) { return e.second == dtype.code && bits_of(e.first) == dtype.bits; });
  TORCH_CHECK(entry != std::end(kDtypes) && dtype.lanes == 1, "fromDLPack: no dtype has the code ",
              int{dtype.code}, " with ", int{dtype.bits}, " bits and ", dtype.lanes, " lanes");
  return entry->first;
}

DLDevice torchDeviceToDLDevice(Device device) {
  const auto* entry =
      std::ranges::find_if(kDevices, [&](auto e) { return e.first == device.type(); });
  TORCH_CHECK(entry != std::end(kDevices), "toDLPack: DLPack has no name for the device ", device);
  return {entry->second, device.is_cpu() ? 0 : std::max<int32_t>(device.index(), 0)};
}

Device dlDeviceToTorchDevice(DLDeviceType type, int32_t index, void* /*data*/) {
  const auto* entry = std::ranges::find_if(kDevices, [&](auto e) { return e.second == type; });
  TORCH_CHECK(entry != std::end(kDevices), "fromDLPack: the device type ", int32_t{type},
              " is not supported");
  return entry->first == kCPU ? Device(kCPU) : Device(entry->first, index);
}

DLDevice getDLContext(const Tensor& tensor, const int64_t& device_id) {
  return torchDeviceToDLDevice(Device(tensor.device().type(), device_id));
}

}  // namespace at
