#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "taper/aten/ops/tensor.h"

namespace at::composite {

/// What tells one upsampling op from the others.
struct Upsampling {
  const char* op;
  int64_t rank;  ///< How many dimensions it resizes.
  std::string_view filter;
  bool align_corners;
};

/// Resizes to `output_size`. Each positive scale replaces that dimension's ratio of sizes.
Tensor upsample(const Upsampling& method, const Tensor& input, IntArrayRef output_size,
                ArrayRef<std::optional<double>> scales);

/// Resizes to `output_size` or by `scale_factors`, whichever is given.
Tensor upsample_to_or_by(const Upsampling& method, const Tensor& input,
                         OptionalIntArrayRef output_size,
                         std::optional<ArrayRef<double>> scale_factors);

}  // namespace at::composite
