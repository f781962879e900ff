#include <tuple>
#include <vector>

#include "taper/aten/ops/pooling/composites.h"
#include "taper/aten/ops/pooling/ops.gen.h"
#include "taper/aten/ops/pooling/window.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/reduction/ops.gen.h"

namespace at::composite {
namespace {

// Does what `locate_maxima` does on any device, by taking maxima along each dimension in turn.
// Going from the last to the first finds the first maximum in row-major order.
Tensor locate_by_dimension(const char* op, const Tensor& planes, TensorList windows) {
  const int64_t rank = std::ssize(windows), channels = planes.size(0);
  DimVector sizes(planes.sizes());
  Tensor best = planes, found;
  int64_t inner = 1, stride = 1;
  for (int64_t d = rank - 1; d >= 0; --d) {
    const int64_t length = sizes[1 + d], count = windows[d].size(1), taps = windows[d].size(2);
    const int64_t outer = checked_numel(op, planes.sizes().slice(1, d));
    const Tensor covered =
        windows[d].unsqueeze(1).unsqueeze(-1).expand({channels, outer, count, taps, inner});
    const auto by_window = [&](const Tensor& t) {
      return t.reshape({channels, outer, 1, length, inner}).expand({-1, -1, count, -1, -1});
    };
    Tensor tap;
    std::tie(best, tap) = by_window(best).gather(3, covered).max(3, /*keepdim=*/true);
    const Tensor position = covered.gather(3, tap);
    found =
        found.defined() ? by_window(found).gather(3, position).add_(position, stride) : position;
    sizes[1 + d] = count;
    inner *= count;
    stride *= length;
  }
  return found.reshape(sizes);
}

// `windows[d]` holds the positions that each window of a pooled dimension covers, as [channels or
// 1, windows, taps]. Only the final lookup is differentiated.
std::tuple<Tensor, Tensor> max_over(const char* op, const Tensor& self, TensorList windows) {
  const int64_t leading = self.dim() - std::ssize(windows);
  const Tensor planes = self.detach().flatten(0, leading - 1);
  const Tensor found = (self.is_cpu() ? internal::locate_maxima(planes, windows)
                                      : locate_by_dimension(op, planes, windows))
                           .unflatten(0, self.sizes().slice(0, leading));
  const Tensor values = self.flatten(leading).gather(leading, found.flatten(leading));
  return {values.reshape(found.sizes()), found};
}

// A window that is shorter than the longest repeats its last position.
Tensor adaptive_windows(int64_t length, int64_t count, const TensorOptions& options) {
  if (count == 0) return at::empty({1, 0, 1}, options);
  const int64_t taps = std::min(length, length / count + 2);
  const Tensor scaled = at::arange(count, options).view({1, count, 1}) * length;
  return at::minimum(scaled.floor_divide(count) + at::arange(taps, options),
                     (scaled + (length - 1)).floor_divide(count));
}

// The pseudorandom sequence of Graham (2014), for [channels, 1] shifts. Its last window ends with
// the input.
Tensor fractional_windows(int64_t length, int64_t count, int64_t taps, const Tensor& shifts) {
  const int64_t last = length - taps;
  const double step = count > 1 ? static_cast<double>(last) / static_cast<double>(count - 1) : 0;
  const Tensor places = (at::arange(count, shifts.options()) + shifts) * step;
  const Tensor starts = (places.to(kLong) - (shifts * step).to(kLong)).clamp_max_(last);
  starts.select(1, -1).fill_(last);
  return starts.unsqueeze(2) + at::arange(taps, starts.options());
}

}  // namespace

std::tuple<Tensor, Tensor> adaptive_max_pool(const char* op, int64_t rank, const Tensor& self,
                                             IntArrayRef output_size) {
  check_pooling_sizes(op, rank, self.sizes(), output_size);
  const IntArrayRef lengths = self.sizes().slice(self.dim() - rank);
  DimVector kernel;
  for (int64_t d = 0; d < rank; ++d) {
    const int64_t count = output_size[d];
    if (count > 0 && lengths[d] % count == 0) kernel.push_back(lengths[d] / count);
  }
  // Windows that tile the input, as in global pooling, have a kernel.
  if (std::ssize(kernel) == rank) {
    if (rank == 1) return at::max_pool1d_with_indices(self, kernel);
    if (rank == 2) return at::max_pool2d_with_indices(self, kernel);
    return at::max_pool3d_with_indices(self, kernel);
  }
  std::vector<Tensor> windows;
  for (int64_t d = 0; d < rank; ++d) {
    windows.push_back(adaptive_windows(lengths[d], output_size[d], self.options().dtype(kLong)));
  }
  return max_over(op, self, windows);
}

std::tuple<Tensor, Tensor> fractional_max_pool(const char* op, int64_t rank, const Tensor& self,
                                               IntArrayRef kernel_size, IntArrayRef output_size,
                                               const Tensor& random_samples) {
  check_pooling_sizes(op, rank, self.sizes(), output_size);
  const int64_t leading = self.dim() - rank, batch = leading == 2 ? self.size(0) : 1;
  const int64_t channels = self.size(leading - 1);
  TORCH_CHECK(random_samples.is_floating_point() && random_samples.dim() == 3 &&
                  random_samples.size(0) >= batch && random_samples.size(1) == channels &&
                  random_samples.size(2) == rank,
              op, ": input ", self.sizes(), " needs floating random_samples of [", batch, ", ",
              channels, ", ", rank, "], but got ", random_samples.scalar_type(), " of ",
              random_samples.sizes());
  const Tensor shifts = widened(random_samples.detach()).narrow(0, 0, batch).flatten(0, 1);
  internal::require_between(shifts, 0, 1, std::string(op) + ": random_samples must lie in [0, 1]");
  std::vector<Tensor> windows;
  for (int64_t d = 0; d < rank; ++d) {
    const WindowAxis axis = window_axis(op, rank, d, self.sizes(), {kernel_size, 1, 0, 1, false});
    TORCH_CHECK(output_size[d] > 0 && output_size[d] <= axis.output, op, ": input ", self.sizes(),
                " does not hold output_size ", output_size, " distinct windows of ", kernel_size);
    windows.push_back(fractional_windows(axis.input, output_size[d], axis.kernel,
                                         shifts.narrow(1, rank == 2 ? 1 - d : d, 1)));
  }
  return max_over(op, self, windows);
}

Tensor max_unpool(const char* op, int64_t rank, const Tensor& self, const Tensor& indices,
                  IntArrayRef output_size) {
  check_pooling_sizes(op, rank, self.sizes(), output_size);
  TORCH_CHECK(indices.scalar_type() == kLong && indices.sizes() == self.sizes(), op,
              ": indices must be Long of the input's sizes ", self.sizes(), ", but got ",
              indices.scalar_type(), " of ", indices.sizes());
  const int64_t leading = self.dim() - rank, area = checked_numel(op, output_size);
  internal::require_between(indices, 0, area - 1,
                            std::string(op) +
                                ": Found an invalid max index; give the pooling's "
                                "input sizes as output_size");
  DimVector sizes = self.sizes().slice(0, leading);
  sizes.push_back(area);
  return at::zeros(sizes, self.options())
      .scatter_(leading, indices.flatten(leading), self.flatten(leading))
      .unflatten(leading, output_size);
}

Tensor max_unpool3d(const Tensor& self, const Tensor& indices, IntArrayRef output_size,
                    IntArrayRef stride, IntArrayRef padding) {
  TORCH_CHECK(stride.size() == 3 && padding.size() == 3,
              "max_unpool3d: stride and padding must have 3 entries, but got ", stride, " and ",
              padding);
  return max_unpool("max_unpool3d", 3, self, indices, output_size);
}

}  // namespace at::composite
