// The largest or smallest element of each line, and its position. The first NaN wins, or else the
// first of equals.
#include <algorithm>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/reduction/kernels.gen.h"
#include "taper/aten/cpu/reduction/lines.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/reduction/extremes.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T, bool kLargest>
struct Extremes {
  using V = Vec<T>;

  static HWY_INLINE Mask<T> beats(V x, V best) {
    return (kLargest ? !(x <= best) : !(x >= best)) & !isnan(best);
  }

  /// Finds the value in one pass, and then looks for it.
  static int64_t along(const T* line, int64_t length) {
    V best = line[0];
    Mask<T> undefined = Mask<T>::splat(false);
    for (int64_t i = 0; i < length; i += V::kLanes) {
      const V x = V::load(line + i, length - i, line[0]);
      best = kLargest ? at_least(best, x) : at_most(best, x);
      undefined = undefined | isnan(x);
    }
    const bool has_nan = any(undefined);
    best = kLargest ? reduce_max(best) : reduce_min(best);
    for (int64_t i = 0;; i += V::kLanes) {
      const V x = V::load(line + i, length - i, line[0]);
      const auto lane = hn::FindFirstTrue(typename V::Tag(), (has_nan ? isnan(x) : x == best).raw);
      if (lane >= 0) return i + lane;
    }
  }

  /// Takes `count` lines that lie side by side. Positions are noted in lanes as wide as a value.
  static void across(T* values, int64_t* indices, const T* lines, int64_t count, int64_t length,
                     int64_t step) {
    using Index = hwy::MakeSigned<T>;
    constexpr int64_t kRun = 1 << 30;
    Index found[kSideBySide + V::kLanes];
    std::copy_n(lines, count, values);
    std::fill_n(indices, count, 0);
    for (int64_t first = 0; first < length; first += kRun) {
      std::fill_n(found, count + V::kLanes, -1);
      for (int64_t i = first; i < std::min(length, first + kRun); ++i) {
        for (int64_t j = 0; j < count; j += V::kLanes) {
          const V x = V::load(lines + i * step + j, count - j),
                  best = V::load(values + j, count - j);
          const Mask<T> wins = beats(x, best);
          where(wins, x, best).store(values + j, count - j);
          const Mask<Index> moves = {hn::RebindMask(typename Vec<Index>::Tag(), wins.raw)};
          where(moves, i - first, Vec<Index>::load(found + j)).store(found + j);
        }
      }
      for (int64_t j = 0; j < count; ++j) {
        if (found[j] >= 0) indices[j] = first + found[j];
      }
    }
  }

  static void locate(T* values, int64_t* indices, const T* x, const Lines& lines) {
    constexpr int64_t kGrain = 32768;
    lines.for_each_group(kSideBySide, kGrain, [&](int64_t first, int64_t count) HWY_ATTR {
      const T* line = x + lines.start(first);
      if (lines.step > 1) {
        return across(values + first, indices + first, line, count, lines.length, lines.step);
      }
      indices[first] = along(line, lines.length);
      values[first] = line[indices[first]];
    });
  }

  static constexpr int64_t kSideBySide = 1024;
};

template <class T>
void locate(bool largest, T* values, int64_t* indices, const T* x, const Lines& lines) {
  (largest ? Extremes<T, true>::locate : Extremes<T, false>::locate)(values, indices, x, lines);
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {
namespace {

template <class T>
void locate_as(bool largest, T* values, int64_t* indices, const T* x, const Lines& lines) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(locate<T>)(largest, values, indices, x, lines);
}

void locate_extremes(bool largest, const TensorBase& values, const TensorBase& indices,
                     const TensorBase& self, int64_t dim) {
  const ScalarType dtype = holding_type(self.scalar_type());
  const TensorBase input = dense(self, dtype);
  const StagedOutput out(values, dtype);
  visit_dtype<float, double, int64_t>(dtype, largest ? "max" : "min", [&]<class T>() {
    locate_as(largest, out.data<T>(), indices.data_ptr<int64_t>(), input.const_data_ptr<T>(),
              Lines(self.sizes(), dim));
  });
  out.commit();
}

}  // namespace

void max_dim(const TensorBase& values, const TensorBase& indices, const TensorBase& self,
             int64_t dim, bool /*keepdim*/) {
  locate_extremes(/*largest=*/true, values, indices, self, dim);
}

void min_dim(const TensorBase& values, const TensorBase& indices, const TensorBase& self,
             int64_t dim, bool /*keepdim*/) {
  locate_extremes(/*largest=*/false, values, indices, self, dim);
}

}  // namespace at::cpu
#endif
