#include <tuple>

#include "taper/aten/ops/pooling/ops.gen.h"
#include "taper/aten/ops/pooling/window.h"

// Pooling over one dimension is pooling over an image one row high.
namespace at::composite {

Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowAxis axis =
      Window("max_pool1d", 1, self.sizes(), {kernel_size, stride, padding, dilation, ceil_mode})
          .width;
  return at::max_pool2d(self.contiguous().unsqueeze(-2), {1, axis.kernel}, {1, axis.stride},
                        {0, axis.padding}, {1, axis.dilation}, ceil_mode)
      .squeeze(-2);
}

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  const WindowAxis axis =
      Window("max_pool1d", 1, self.sizes(), {kernel_size, stride, padding, dilation, ceil_mode})
          .width;
  const auto [values, indices] = at::max_pool2d_with_indices(
      self.contiguous().unsqueeze(-2), {1, axis.kernel}, {1, axis.stride}, {0, axis.padding},
      {1, axis.dilation}, ceil_mode);
  return {values.squeeze(-2), indices.squeeze(-2)};
}

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  const auto [values, taps] =
      at::internal::window_max(self, kernel_size, stride, padding, dilation, ceil_mode);
  return {values, at::internal::window_indices(taps, self.sizes(), kernel_size, stride, padding,
                                               dilation, ceil_mode)};
}

Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad) {
  const WindowAxis axis =
      Window("avg_pool1d", 1, self.sizes(), {kernel_size, stride, padding, 1, ceil_mode}).width;
  return at::avg_pool2d(self.contiguous().unsqueeze(-2), {1, axis.kernel}, {1, axis.stride},
                        {0, axis.padding}, ceil_mode, count_include_pad)
      .squeeze(-2);
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size) {
  check_pooling_input("adaptive_avg_pool1d", 1, self.sizes());
  TORCH_CHECK(output_size.size() == 1 && output_size[0] >= 0,
              "adaptive_avg_pool1d: output_size must be 1 size that is not negative, but got ",
              output_size);
  return at::adaptive_avg_pool2d(self.contiguous().unsqueeze(-2), {1, output_size[0]}).squeeze(-2);
}

}  // namespace at::composite
