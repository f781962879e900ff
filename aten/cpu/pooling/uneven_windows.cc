#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/pooling/kernels.gen.h"

namespace at::cpu {
namespace {

/// The first and the last position of a window along one dimension.
struct Extent {
  int64_t first = 0, last = 0;
};

/// One dimension of a volume. Those that the input lacks have one position.
struct Axis {
  Axis() = default;
  Axis(const TensorBase& positions, int64_t input_length)
      : length(input_length),
        count(positions.size(1)),
        channel_stride(positions.size(0) > 1 ? count : 0) {
    const TensorBase table = dense(positions, kLong);
    const int64_t taps = table.size(2), *window = table.const_data_ptr<int64_t>();
    extents.resize(table.size(0) * count);
    for (Extent& extent : extents) {
      extent = {window[0], window[taps - 1]};
      window += taps;
    }
  }

  ArrayRef<Extent> of(int64_t channel) const {
    return ArrayRef(extents).slice(channel * channel_stride, count);
  }

  int64_t length = 1, count = 1, channel_stride = 0;
  std::vector<Extent> extents = {Extent()};
};

template <class T>
int64_t locate(const T* volume, int64_t height, int64_t width, Extent zs, Extent ys, Extent xs) {
  int64_t found = (zs.first * height + ys.first) * width + xs.first;
  T best = volume[found];
  for (int64_t z = zs.first; z <= zs.last; ++z) {
    for (int64_t y = ys.first; y <= ys.last; ++y) {
      const int64_t row = (z * height + y) * width;
      for (int64_t i = row + xs.first; i <= row + xs.last; ++i) {
        if (std::isnan(volume[i])) [[unlikely]]
          return i;
        found += volume[i] > best ? i - found : 0;
        best = std::max(best, volume[i]);
      }
    }
  }
  return found;
}

}  // namespace

void locate_maxima(const TensorBase& result, const TensorBase& planes,
                   ArrayRef<TensorBase> windows) {
  if (result.numel() == 0) return;
  std::array<Axis, 3> axes;
  const int64_t rank = std::ssize(windows), channels = planes.size(0);
  for (int64_t d = 0; d < rank; ++d) axes[3 - rank + d] = Axis(windows[d], planes.size(1 + d));
  const int64_t volume = planes.numel() / channels, outputs = result.numel() / channels;
  const TensorBase input = dense(planes, holding_type(planes.scalar_type()));

  constexpr int64_t kGrain = 8192;
  visit_dtype<float, double, int64_t>(input.scalar_type(), "max_pool", [&]<class T>() {
    parallel_for(0, channels, kGrain / volume + 1, [&](int64_t begin, int64_t end) {
      int64_t* found = result.data_ptr<int64_t>() + begin * outputs;
      for (int64_t channel = begin; channel < end; ++channel) {
        const T* values = input.const_data_ptr<T>() + channel * volume;
        for (const Extent zs : axes[0].of(channel)) {
          for (const Extent ys : axes[1].of(channel)) {
            for (const Extent xs : axes[2].of(channel)) {
              *found++ = locate(values, axes[1].length, axes[2].length, zs, ys, xs);
            }
          }
        }
      }
    });
  });
}

}  // namespace at::cpu
