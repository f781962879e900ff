#include "taper/aten/ops/convolution/composites.h"

#include <algorithm>

#include "taper/aten/ops/convolution/ops.gen.h"
#include "taper/aten/ops/convolution/shapes.h"

namespace at::composite {
namespace {

void check_ranks(const char* op, int64_t dims, const Tensor& input, const Tensor& weight) {
  TORCH_CHECK(input.defined() && weight.defined(), op, ": the input or the weight is undefined");
  TORCH_CHECK(input.dim() == dims + 1 || input.dim() == dims + 2, op, ": Expected ", dims + 1,
              "D (unbatched) or ", dims + 2, "D (batched) input to ", op,
              ", but got input of size: ", input.sizes());
  TORCH_CHECK(weight.dim() == dims + 2, op, ": weight should have ", dims + 2,
              " dimensions, but got weight of size ", weight.sizes());
}

Tensor with_optional_batch(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
                           const Tensor& bias, const shape::ConvOptions& options) {
  check_ranks(op, dims, input, weight);
  const auto convolve = [&](const Tensor& batch) {
    return internal::convolution(batch, weight, bias, options.stride, options.padding,
                                 options.dilation, options.transposed, options.output_padding,
                                 options.groups);
  };
  return input.dim() == weight.dim() ? convolve(input) : convolve(input.unsqueeze(0)).squeeze(0);
}

}  // namespace

Tensor conv(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
            const Tensor& bias, IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,
            int64_t groups) {
  return with_optional_batch(op, dims, input, weight, bias,
                             {stride, padding, dilation, /*transposed=*/false, {0}, groups});
}

Tensor conv_named_padding(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, IntArrayRef stride, std::string_view padding,
                          IntArrayRef dilation, int64_t groups) {
  if (padding == "valid") return conv(op, dims, input, weight, bias, stride, {0}, dilation, groups);
  TORCH_CHECK(padding == "same", op, ": Invalid padding string: '", padding,
              "'; use 'same' or 'valid'");
  TORCH_CHECK(std::ranges::all_of(stride, [](int64_t step) { return step == 1; }), op,
              ": padding='same' is not supported for strided convolutions, got stride ", stride);
  check_ranks(op, dims, input, weight);
  shape::check_conv_list(op, "dilation", dilation, dims);

  // An odd total leaves one more zero after the input than before it, which takes a padded copy.
  DimVector both_sides, remainders;
  for (int64_t dim = 0; dim < dims; ++dim) {
    // The convolution itself reports empty kernels and bad dilations.
    const int64_t gaps = std::max<int64_t>(weight.size(2 + dim) - 1, 0);
    const int64_t total =
        checked_numel(op, {gaps, std::max<int64_t>(shape::along(dilation, dim), 0)});
    both_sides.push_back(total / 2);
    remainders.insert(remainders.begin(), {0, total % 2});
  }
  const bool is_even = std::ranges::count(remainders, 1) == 0;
  return conv(op, dims, is_even ? input : at::constant_pad_nd(input, remainders), weight, bias,
              stride, both_sides, dilation, groups);
}

Tensor conv_transpose(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
                      const Tensor& bias, IntArrayRef stride, IntArrayRef padding,
                      IntArrayRef output_padding, int64_t groups, IntArrayRef dilation) {
  return with_optional_batch(
      op, dims, input, weight, bias,
      {stride, padding, dilation, /*transposed=*/true, output_padding, groups});
}

}  // namespace at::composite
