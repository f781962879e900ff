#include "taper/aten/ops/autocast.h"

#include "taper/aten/ops/interception.h"

namespace at::autocast {
namespace {

constinit thread_local Settings settings;
constinit thread_local int nesting = 0;

void adopt(const Settings& changed) {
  settings = changed;
  interception.set(Interception::kAutocast, settings.enabled != 0);
}

size_t index_of(DeviceType device) {
  const auto index = static_cast<size_t>(device);
  TORCH_CHECK_VALUE(index < settings.dtypes.size(), "autocast: there is no such type of device");
  return index;
}

}  // namespace

bool is_autocast_enabled(DeviceType device) {
  return (settings.enabled >> index_of(device) & 1) != 0;
}

void set_autocast_enabled(DeviceType device, bool enabled) {
  const uint32_t bit = 1U << index_of(device);
  adopt({enabled ? settings.enabled | bit : settings.enabled & ~bit, settings.dtypes});
}

ScalarType get_autocast_dtype(DeviceType device) {
  return settings.dtypes[index_of(device)].value_or(device == kCPU ? kBFloat16 : kHalf);
}

void set_autocast_dtype(DeviceType device, ScalarType dtype) {
  TORCH_CHECK_VALUE(dtype == kHalf || dtype == kBFloat16 || dtype == kFloat,
                    "autocast: the dtype must be Half, BFloat16 or Float, but got ", dtype);
  settings.dtypes[index_of(device)] = dtype;
}

bool is_autocast_eligible(const Tensor& tensor, DeviceType device) {
  return tensor.defined() && tensor.device().type() == device && tensor.is_floating_point() &&
         tensor.scalar_type() != kDouble;
}

Tensor cached_cast(ScalarType dtype, const Tensor& tensor, DeviceType device) {
  const bool changes = is_autocast_eligible(tensor, device) && tensor.scalar_type() != dtype;
  return changes ? tensor.to(dtype) : tensor;
}

Settings Settings::current() { return settings; }

Guard::Guard(DeviceType device, std::optional<ScalarType> dtype, bool enabled) {
  if (dtype) set_autocast_dtype(device, *dtype);
  set_autocast_enabled(device, enabled);
}

Guard::Guard(const Settings& settings) { adopt(settings); }
Guard::~Guard() { adopt(outer_); }

int increment_nesting() { return ++nesting; }
int decrement_nesting() { return --nesting; }

}  // namespace at::autocast
