#include <cmath>

#include "taper/aten/ops/pooling/composites.h"
#include "taper/aten/ops/pooling/ops.gen.h"

namespace at::composite {
namespace {

using Scales = SmallVector<double, 3>;

void check_input(const Upsampling& method, const Tensor& input) {
  TORCH_CHECK(input.dim() == method.rank + 2, method.op, ": expected a ", method.rank + 2,
              "D input with batch and channel dimensions, but got ", input.sizes());
  TORCH_CHECK_NOT_IMPLEMENTED(isFloatingType(input.scalar_type()) || input.scalar_type() == kByte,
                              method.op, ": not implemented for '", input.scalar_type(),
                              "'; convert the input to a floating type");
}

Tensor resize(const Upsampling& method, const Tensor& input, IntArrayRef output_size,
              std::optional<ArrayRef<double>> scales) {
  TORCH_CHECK(static_cast<int64_t>(output_size.size()) == method.rank, method.op,
              ": output_size must have ", method.rank, " entries, but got ", output_size);
  for (int64_t d = 0; d < method.rank; ++d) {
    TORCH_CHECK(input.size(d + 2) > 0 && output_size[d] > 0, method.op,
                ": Input and output sizes should be greater than 0, but got input ", input.sizes(),
                " and output_size ", output_size);
  }
  const auto interpolate = [&](const Tensor& values) {
    return at::internal::interpolate(values, output_size, method.filter, method.align_corners,
                                     scales);
  };
  if (input.scalar_type() != kByte) return interpolate(input);
  // Pixels round to nearest, and the cubic filter can overshoot their range.
  return interpolate(input.to(kFloat)).add_(0.5).clamp_(0, 255).to(kByte);
}

}  // namespace

Tensor upsample(const Upsampling& method, const Tensor& input, IntArrayRef output_size,
                ArrayRef<std::optional<double>> scales) {
  check_input(method, input);
  Scales given;
  for (const std::optional<double>& scale : scales) given.push_back(scale.value_or(0));
  return resize(method, input, output_size, ArrayRef<double>(given.data(), given.size()));
}

Tensor upsample_to_or_by(const Upsampling& method, const Tensor& input,
                         OptionalIntArrayRef output_size,
                         std::optional<ArrayRef<double>> scale_factors) {
  check_input(method, input);
  TORCH_CHECK(output_size.has_value() != scale_factors.has_value(), method.op,
              ": Must specify exactly one of output_size and scale_factors");
  if (output_size.has_value()) return resize(method, input, *output_size, std::nullopt);

  TORCH_CHECK(static_cast<int64_t>(scale_factors->size()) == method.rank, method.op,
              ": scale_factors must have ", method.rank, " entries, but got ", *scale_factors);
  DimVector sizes;
  for (int64_t d = 0; d < method.rank; ++d) {
    const double size = std::floor(static_cast<double>(input.size(d + 2)) * (*scale_factors)[d]);
    TORCH_CHECK(size >= 0 && size < 0x1p63, method.op, ": scale_factors ", *scale_factors,
                " give no valid size for input ", input.sizes());
    sizes.push_back(static_cast<int64_t>(size));
  }
  return resize(method, input, sizes, scale_factors);
}

}  // namespace at::composite
