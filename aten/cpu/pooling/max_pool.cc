#include "taper/aten/cpu/pooling/max_pool.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/pooling/kernels.gen.h"
#include "taper/aten/cpu/pooling/tasks.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/pooling/max_pool.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// No value loses to this, so a window that holds nothing else keeps its first tap.
template <class T>
constexpr T kLowest = std::is_floating_point_v<T> ? -std::numeric_limits<T>::infinity()
                                                  : std::numeric_limits<T>::lowest();

// The maximum so far of one window in each lane. The first of equal values wins, and the last NaN.
template <class T>
struct Best {
  using Codes = Vec<Code<T>>;

  HWY_INLINE void offer(Vec<T> candidate, Codes candidate_code) {
    const Mask<T> wins = (candidate > value) | isnan(candidate);
    value = where(wins, candidate, value);
    code = hn::IfThenElse(hn::RebindMask(typename Codes::Tag(), wins.raw), candidate_code.raw,
                          code.raw);
  }

  Vec<T> value;
  Codes code;
};

// Pools a vector of 2 x 2 windows from two rows, reading at most `readable` values of each.
template <class T>
HWY_INLINE Best<T> best_of_four(const T* top, const T* bottom, int64_t readable) {
  using V = Vec<T>;
  const typename V::Tag tag;
  const bool has_high = readable > V::kLanes;
  const V top_low = V::load(top, readable);
  const V bottom_low = V::load(bottom, readable);
  const V top_high = has_high ? V::load(top + V::kLanes, readable - V::kLanes) : V(0);
  const V bottom_high = has_high ? V::load(bottom + V::kLanes, readable - V::kLanes) : V(0);
  Best<T> best{hn::ConcatEven(tag, top_high.raw, top_low.raw), 0};
  best.offer(hn::ConcatOdd(tag, top_high.raw, top_low.raw), 1);
  best.offer(hn::ConcatEven(tag, bottom_high.raw, bottom_low.raw), 2);
  best.offer(hn::ConcatOdd(tag, bottom_high.raw, bottom_low.raw), 3);
  return best;
}

// Rows are often shorter than two vectors, so a vector runs on into the task's next rows, which
// then overwrite the excess. Only the task's last few values need partial moves.
template <class T>
void halve_planes(const MaxPool& pool, int64_t begin, int64_t end) {
  constexpr int64_t kLanes = Vec<T>::kLanes;
  const hn::Rebind<uint8_t, typename Vec<T>::Tag> bytes;
  const WindowAxis height = pool.window.height, width = pool.window.width;
  T* out = pool.output.data_ptr<T>();
  uint8_t* taps = pool.taps.data_ptr<uint8_t>();
  const T* in = pool.input.const_data_ptr<T>();
  const int64_t limit = end * width.output;
  int64_t y = begin % height.output;
  int64_t input_row = begin / height.output * height.input + 2 * y;
  for (int64_t row = begin; row < end; ++row, input_row += 2) {
    const T* top = in + input_row * width.input;
    for (int64_t x = 0; x < width.output; x += kLanes, top += 2 * kLanes) {
      const int64_t at = row * width.output + x;
      if (HWY_LIKELY(at + kLanes <= limit)) {
        const Best<T> best = best_of_four(top, top + width.input, 2 * kLanes);
        best.value.store(out + at);
        hn::StoreU(hn::DemoteTo(bytes, best.code.raw), bytes, taps + at);
      } else {
        const int64_t count = width.output - x;
        const Best<T> best = best_of_four(top, top + width.input, 2 * count);
        best.value.store(out + at, count);
        hn::StoreN(hn::DemoteTo(bytes, best.code.raw), bytes, taps + at, count);
      }
    }
    if (++y == height.output) {
      y = 0;
      input_row += height.input % 2;
    }
  }
}

// Pools one row of a one-channel image, with a window in each lane.
template <class T>
class PlaneRows {
  using V = Vec<T>;
  using Codes = Vec<Code<T>>;

 public:
  explicit PlaneRows(const MaxPool& pool) : window_(pool.window) {
    const WindowAxis& width = window_.width;
    const auto lanes = static_cast<int64_t>(hwy::RoundUpTo(width.output, V::kLanes));
    for (int64_t lane = 0; lane < lanes; ++lane) {
      const int64_t x = std::min(lane, width.output - 1);
      const auto [begin, end] = width.taps(x);
      first_column_.push_back(static_cast<Code<T>>(width.position(x, begin)));
      first_tap_.push_back(static_cast<Code<T>>(begin));
      last_tap_.push_back(static_cast<Code<T>>(end - 1));
      widest_ = std::max(widest_, end - begin);
    }
  }

  void operator()(T* out, int64_t room, Code<T>* codes, const T* image, int64_t y) const {
    const typename V::Tag tag;
    const WindowAxis &height = window_.height, &width = window_.width;
    const auto [top, bottom] = height.taps(y);
    for (int64_t x = 0; x < width.output; x += V::kLanes) {
      const Codes first_tap = Codes::load(first_tap_.data() + x);
      const Codes last_tap = Codes::load(last_tap_.data() + x);
      Best<T> best{kLowest<T>, first_tap + window_.code(top, 0)};
      for (int64_t r = top; r < bottom; ++r) {
        const T* row = image + height.position(y, r) * width.input;
        Codes tap = first_tap, column = Codes::load(first_column_.data() + x);
        for (int64_t t = 0; t < widest_; ++t) {
          best.offer(hn::GatherIndex(tag, row, column.raw), tap + window_.code(r, 0));
          // A window cut short by the edge repeats its last tap, which changes nothing.
          const Mask<Code<T>> advances = tap < last_tap;
          column += where(advances, width.dilation, 0);
          tap += where(advances, 1, 0);
        }
      }
      best.value.store(out + x, room - x);
      best.code.store(codes + x);
    }
  }

 private:
  Window window_;
  std::vector<Code<T>> first_column_, first_tap_, last_tap_;
  int64_t widest_ = 0;
};

// Pools one row of a channels-last image, with a channel in each lane.
template <class T>
class PixelRows {
  using V = Vec<T>;
  using Codes = Vec<Code<T>>;

 public:
  explicit PixelRows(const MaxPool& pool) : window_(pool.window), channels_(pool.images.channels) {}

  void operator()(T* out, int64_t room, Code<T>* codes, const T* image, int64_t y) const {
    const Window window = window_;
    const int64_t channels = channels_;
    const int64_t row_size = window.width.input * channels;
    // A longer step is never taken, and could overflow.
    const int64_t row_step = std::min(window.height.dilation, window.height.input) * row_size;
    const int64_t tap_step = std::min(window.width.dilation, window.width.input) * channels;
    const Codes next_row = window.code(1, 0);
    const auto [top, bottom] = window.height.taps(y);
    const T* first_row = image + window.height.position(y, top) * row_size;
    for (int64_t x = 0; x < window.width.output; ++x) {
      const auto [left, right] = window.width.taps(x);
      const T* corner = first_row + window.width.position(x, left) * channels;
      const Codes first_code = window.code(top, left);
      for (int64_t c = 0; c < channels; c += V::kLanes) {
        Best<T> best{kLowest<T>, first_code};
        Codes row_code = first_code;
        for (int64_t r = 0; r < bottom - top; ++r, row_code += next_row) {
          const T* row = corner + r * row_step + c;
          Codes code = row_code;
          for (int64_t t = 0; t < right - left; ++t, code += 1) {
            best.offer(V::load(row + t * tap_step, channels - c), code);
          }
        }
        const int64_t at = x * channels + c;
        best.value.store(out + at, room - at);
        best.code.store(codes + at);
      }
    }
  }

 private:
  Window window_;
  int64_t channels_;
};

// As in `halve_planes`, a row's last vector may spill into the rows that the task writes next.
template <class T, class Rows>
void pool_rows(const MaxPool& pool, int64_t begin, int64_t end) {
  const Rows pool_row(pool);
  const WindowAxis& height = pool.window.height;
  const int64_t size = pool.output_row();
  T* out = pool.output.data_ptr<T>();
  const T* in = pool.input.const_data_ptr<T>();
  Scratch<Code<T>> codes(size + Vec<T>::kLanes);
  for (int64_t row = begin; row < end; ++row) {
    pool_row(out + row * size, (end - row) * size, codes.data(),
             in + row / height.output * height.input * pool.input_row(), row % height.output);
    convert(pool.tap_address(row * size), pool.taps.scalar_type(), 1, codes.data(),
            CppTypeToScalarType<Code<T>>::value, 1, size);
  }
}

template <class T>
void max_rows_as(const MaxPool& pool, int64_t begin, int64_t end) {
  if (pool.images.channels > 1) return pool_rows<T, PixelRows<T>>(pool, begin, end);
  if constexpr (std::is_floating_point_v<T>) {
    if (pool.halves_planes()) return halve_planes<T>(pool, begin, end);
  }
  pool_rows<T, PlaneRows<T>>(pool, begin, end);
}

}  // namespace

// Writes output rows `begin` to `end`, which are numbered across all images.
void max_rows(const MaxPool& pool, int64_t begin, int64_t end) {
  visit_dtype<float, double, int64_t>(pool.input.scalar_type(), "max_pool2d",
                                      [&]<class T>() { max_rows_as<T>(pool, begin, end); });
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(max_rows);

void window_max(const TensorBase& values, const TensorBase& taps, const TensorBase& self,
                IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                IntArrayRef dilation, bool ceil_mode) {
  if (values.numel() == 0) return;
  const MemoryFormat format = self.suggest_memory_format();
  const ScalarType dtype = holding_type(self.scalar_type());
  StagedOutput staged(values, dtype, format);
  const MaxPool pool{
      Window("max_pool2d", 2, self.sizes(), {kernel_size, stride, padding, dilation, ceil_mode}),
      Images(self, 2, format), dense(self, dtype, format), staged.tensor(), taps};
  const WindowAxis& height = pool.window.height;
  parallel_for(
      0, pool.images.count * height.output,
      rows_per_task(pool.input_row() * std::min(height.kernel, height.input)),
      [&](int64_t begin, int64_t end) { HWY_DYNAMIC_DISPATCH(max_rows)(pool, begin, end); });
  staged.commit();
}

void window_indices(const TensorBase& result, const TensorBase& taps, IntArrayRef input_size,
                    IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                    IntArrayRef dilation, bool ceil_mode) {
  if (result.numel() == 0) return;
  const Window window("max_pool2d", 2, input_size,
                      {kernel_size, stride, padding, dilation, ceil_mode});
  const Images images(taps, 2, taps.suggest_memory_format());
  const int64_t size = window.width.output * images.channels;
  copy_into(result, taps);
  int64_t* indices = result.data_ptr<int64_t>();
  parallel_for(0, result.numel() / size, rows_per_task(size), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t y = row % window.height.output;
      int64_t* index = indices + row * size;
      for (int64_t x = 0; x < window.width.output; ++x) {
        for (int64_t c = 0; c < images.channels; ++c, ++index) *index = window.offset(y, x, *index);
      }
    }
  });
}

}  // namespace at::cpu
#endif
