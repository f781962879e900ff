// Average pooling, upsampling and their transposes. Each op only chooses filters for `resample`.
#include <new>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/pooling/axis_filter.h"
#include "taper/aten/cpu/pooling/kernels.gen.h"
#include "taper/aten/cpu/pooling/resample.h"

namespace at::cpu {
namespace {

using Filters = std::vector<AxisFilter>;

// Building filters takes time in proportion to the sizes, which an empty tensor does not bound.
void apply(const TensorBase& result, const TensorBase& self, MemoryFormat format,
           function_ref<Filters()> make_filters) {
  if (result.numel() == 0 || self.numel() == 0) return fill_with(result, 0);
  // An expanded input does not bound it either, until it is copied.
  const TensorBase input = dense(self, compute_type(self.scalar_type()), format);
  try {
    resample(result, input, format, make_filters());
  } catch (const std::bad_alloc&) {
    TORCH_CHECK_WITH(OutOfMemoryError, false, "CPU out of memory: can't allocate the filters that ",
                     "resample ", self.sizes(), " to ", result.sizes());
  }
}

void apply(const TensorBase& result, const TensorBase& self, function_ref<Filters()> make_filters) {
  apply(result, self, self.suggest_memory_format(), make_filters);
}

void apply_transpose(const TensorBase& result, const TensorBase& self, MemoryFormat format,
                     function_ref<Filters()> make_filters) {
  apply(result, self, format, [&] {
    Filters filters = make_filters();
    for (AxisFilter& filter : filters) filter = transposed(filter);
    return filters;
  });
}

Filters window_filters(const TensorBase& input, const WindowOptions& options,
                       bool count_include_pad, std::optional<int64_t> divisor) {
  const Window window("avg_pool2d", 2, input.sizes(), options);
  return {window_average(window.height, count_include_pad, divisor ? 1 : 0),
          window_average(window.width, count_include_pad, divisor.value_or(0))};
}

Filters adaptive_filters(const TensorBase& input, const TensorBase& output) {
  return {adaptive_average(input.size(-2), output.size(-2)),
          adaptive_average(input.size(-1), output.size(-1))};
}

Filters interpolation_filters(const TensorBase& input, const TensorBase& output,
                              std::string_view filter, bool align_corners,
                              std::optional<ArrayRef<double>> scales) {
  Filters filters;
  for (int64_t d = 2; d < input.dim(); ++d) {
    filters.push_back(interpolation(filter, {input.size(d), output.size(d), align_corners,
                                             scales ? (*scales)[d - 2] : 0, input.scalar_type()}));
  }
  return filters;
}

}  // namespace

void avg_pool2d(const TensorBase& result, const TensorBase& self, IntArrayRef kernel_size,
                IntArrayRef stride, IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                std::optional<int64_t> divisor_override) {
  apply(result, self, [&] {
    return window_filters(self, {kernel_size, stride, padding, 1, ceil_mode}, count_include_pad,
                          divisor_override);
  });
}

void avg_pool2d_transpose(const TensorBase& result, const TensorBase& self,
                          IntArrayRef /*input_size*/, MemoryFormat format, IntArrayRef kernel_size,
                          IntArrayRef stride, IntArrayRef padding, bool ceil_mode,
                          bool count_include_pad, std::optional<int64_t> divisor_override) {
  apply_transpose(result, self, format, [&] {
    return window_filters(result, {kernel_size, stride, padding, 1, ceil_mode}, count_include_pad,
                          divisor_override);
  });
}

void adaptive_avg_pool2d(const TensorBase& result, const TensorBase& self,
                         IntArrayRef /*output_size*/) {
  apply(result, self, [&] { return adaptive_filters(self, result); });
}

void adaptive_avg_pool2d_transpose(const TensorBase& result, const TensorBase& self,
                                   IntArrayRef /*input_size*/, MemoryFormat format) {
  apply_transpose(result, self, format, [&] { return adaptive_filters(result, self); });
}

void interpolate(const TensorBase& result, const TensorBase& self, IntArrayRef /*output_size*/,
                 std::string_view filter, bool align_corners,
                 std::optional<ArrayRef<double>> scales) {
  apply(result, self,
        [&] { return interpolation_filters(self, result, filter, align_corners, scales); });
}

void interpolate_transpose(const TensorBase& result, const TensorBase& self,
                           IntArrayRef /*input_size*/, MemoryFormat format, std::string_view filter,
                           bool align_corners, std::optional<ArrayRef<double>> scales) {
  apply_transpose(result, self, format, [&] {
    return interpolation_filters(result, self, filter, align_corners, scales);
  });
}

}  // namespace at::cpu
