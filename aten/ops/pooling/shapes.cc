#include <cstdint>
#include <limits>

#include "taper/aten/ops/pooling/shapes.gen.h"
#include "taper/aten/ops/pooling/window.h"

namespace at::shape {
namespace {

// The input with its last dimensions resized, in the input's memory format.
Spec resized(const TensorBase& self, IntArrayRef last_sizes) {
  DimVector sizes(self.sizes().begin(), self.sizes().end());
  std::copy_backward(last_sizes.begin(), last_sizes.end(), sizes.end());
  return Spec(sizes, self.scalar_type(), self.suggest_memory_format());
}

void check_floating(const char* op, const TensorBase& self) {
  TORCH_CHECK_NOT_IMPLEMENTED(isFloatingType(self.scalar_type()), op, ": not implemented for '",
                              self.scalar_type(), "'; convert the input to a floating type");
}

}  // namespace

std::array<Spec, 2> window_max(const TensorBase& self, IntArrayRef kernel_size, IntArrayRef stride,
                               IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const Window window("max_pool2d", 2, self.sizes(),
                      {kernel_size, stride, padding, dilation, ceil_mode});
  TORCH_CHECK_NOT_IMPLEMENTED(self.scalar_type() != kBool && self.scalar_type() != kUInt64,
                              "max_pool2d: not implemented for '", self.scalar_type(),
                              "'; convert the input to kByte or kLong");
  const Spec values = resized(self, {window.height.output, window.width.output});
  Spec taps = values;
  taps.dtype = window.last_code() <= std::numeric_limits<uint8_t>::max() ? kByte : kInt;
  return {values, taps};
}

Spec window_max_backward(const TensorBase& self, const TensorBase& taps, IntArrayRef input_size,
                         IntArrayRef /*kernel_size*/, IntArrayRef /*stride*/,
                         IntArrayRef /*padding*/, IntArrayRef /*dilation*/, bool /*ceil_mode*/) {
  TORCH_INTERNAL_ASSERT(self.sizes() == taps.sizes());
  return Spec(input_size, self.scalar_type(), taps.suggest_memory_format());
}

Spec window_indices(const TensorBase& taps, IntArrayRef /*input_size*/, IntArrayRef /*kernel_size*/,
                    IntArrayRef /*stride*/, IntArrayRef /*padding*/, IntArrayRef /*dilation*/,
                    bool /*ceil_mode*/) {
  return Spec(taps.sizes(), kLong, taps.suggest_memory_format());
}

Spec avg_pool2d(const TensorBase& self, IntArrayRef kernel_size, IntArrayRef stride,
                IntArrayRef padding, bool ceil_mode, bool /*count_include_pad*/,
                std::optional<int64_t> divisor_override) {
  const Window window("avg_pool2d", 2, self.sizes(), {kernel_size, stride, padding, 1, ceil_mode});
  check_floating("avg_pool2d", self);
  TORCH_CHECK(divisor_override != 0, "avg_pool2d: divisor must be not zero");
  return resized(self, {window.height.output, window.width.output});
}

Spec adaptive_avg_pool2d(const TensorBase& self, IntArrayRef output_size) {
  constexpr const char* kOp = "adaptive_avg_pool2d";
  check_pooling_input(kOp, 2, self.sizes());
  check_floating(kOp, self);
  TORCH_CHECK(output_size.size() == 2 && output_size[0] >= 0 && output_size[1] >= 0, kOp,
              ": output_size must be 2 sizes that are not negative, but got ", output_size);
  return resized(self, output_size);
}

Spec interpolate(const TensorBase& self, IntArrayRef output_size, std::string_view /*filter*/,
                 bool /*align_corners*/, std::optional<ArrayRef<double>> /*scales*/) {
  TORCH_INTERNAL_ASSERT(self.dim() == static_cast<int64_t>(output_size.size()) + 2);
  return resized(self, output_size);
}

Spec locate_maxima(const TensorBase& planes, ArrayRef<TensorBase> windows) {
  DimVector sizes = {planes.size(0)};
  for (const TensorBase& positions : windows) sizes.push_back(positions.size(1));
  return {sizes, kLong};
}

}  // namespace at::shape
