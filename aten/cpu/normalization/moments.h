// The sums behind every normalization. They are taken in double, around a center near the mean, so
// one pass over floats stays accurate at any length and any mean, and cannot overflow.
//
// Compiled once per target, so it has Highway's toggling guard.
#if defined(TAPER_NORMALIZATION_MOMENTS_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAPER_NORMALIZATION_MOMENTS_H_
#undef TAPER_NORMALIZATION_MOMENTS_H_
#else
#define TAPER_NORMALIZATION_MOMENTS_H_
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {

using Wide = Vec<double>;

/// Values that a task should cover to be worth a thread.
inline constexpr int64_t kValuesPerTask = 32768;

/// Passes that find a mean and variance. Doubles have no spare precision for a center far from the
/// mean, so they take another pass around the mean that the first one found.
template <class T>
inline constexpr int kMomentPasses = std::is_same_v<T, double> ? 2 : 1;

/// Reads up to `Wide::kLanes` values as doubles. Other lanes are zero.
template <class T>
HWY_INLINE Wide load_wide(const T* from, int64_t count) {
  if constexpr (std::is_same_v<T, double>) {
    return Wide::load(from, count);
  } else {
    const hn::Rebind<T, Wide::Tag> narrow;
    return hn::PromoteTo(Wide::Tag(), HWY_LIKELY(count >= Wide::kLanes)
                                          ? hn::LoadU(narrow, from)
                                          : hn::LoadN(narrow, from, count));
  }
}

/// Calls `body(index, count)` for each vector of `size` values; `count` is constant but in the
/// last.
template <class T, class Body>
HWY_INLINE void for_each_vector(int64_t size, const Body& body) {
  int64_t i = 0;
  for (; i + Vec<T>::kLanes <= size; i += Vec<T>::kLanes) body(i, Vec<T>::kLanes);
  if (i < size) body(i, size - i);
}

/// The sums of `a` and of `a * (x - center)`. Forward, `a` is `x - center`; backward, a gradient.
template <class Number>
struct Sums {
  Number plain, product;
};

/// What the forward pass sums.
template <class T>
struct Deviations {
  HWY_INLINE Wide factor(Wide deviation, int64_t /*index*/, int64_t /*count*/) const {
    return deviation;
  }

  const T* x;
};

/// What the backward pass sums: the gradient, times the weight if there is one.
template <class T>
struct Gradients {
  HWY_INLINE Wide factor(Wide /*deviation*/, int64_t index, int64_t count) const {
    const Wide g = load_wide(grad + index, count);
    return weight != nullptr ? g * Wide::load(weight + index, count) : g;
  }

  const T* x;
  const T* grad;
  const double* weight = nullptr;
};

/// Adds up to a vector of terms from `index` on, lane by lane.
template <class Terms>
HWY_INLINE void accumulate(Sums<Wide>& sums, const Terms& terms, Wide center, int64_t index,
                           int64_t count = Wide::kLanes) {
  Wide deviation = load_wide(terms.x + index, count) - center;
  if (count < Wide::kLanes) deviation = where(Mask<double>::first(count), deviation, 0);
  const Wide factor = terms.factor(deviation, index, count);
  sums.plain += factor;
  sums.product = mul_add(factor, deviation, sums.product);
}

/// Equally spaced runs of adjacent values.
struct Runs {
  int64_t first, length, count = 1, stride = 0;
};

/// Sums the terms of all the runs.
template <class Terms>
Sums<double> sum_runs(Terms terms, double center, Runs runs) {
  constexpr int64_t kLanes = Wide::kLanes;
  // Four independent chains hide the latency of addition.
  Sums<Wide> a{0, 0}, b = a, c = a, d = a;
  for (int64_t run = 0; run < runs.count; ++run) {
    int64_t i = runs.first + run * runs.stride;
    const int64_t end = i + runs.length;
    for (; i + 4 * kLanes <= end; i += 4 * kLanes) {
      accumulate(a, terms, center, i);
      accumulate(b, terms, center, i + kLanes);
      accumulate(c, terms, center, i + 2 * kLanes);
      accumulate(d, terms, center, i + 3 * kLanes);
    }
    for (; i < end; i += kLanes) accumulate(a, terms, center, i, end - i);
  }
  return {reduce_sum((a.plain + b.plain) + (c.plain + d.plain)),
          reduce_sum((a.product + b.product) + (c.product + d.product))};
}

/// A mean and a biased variance.
struct Moments {
  /// From the sums of the deviations of `count` values from `center`.
  static Moments from(Sums<double> sums, double center, int64_t count) {
    const double shift = sums.plain / static_cast<double>(count);
    const double variance = sums.product / static_cast<double>(count) - shift * shift;
    return {center + shift, std::max(variance, 0.0)};
  }

  double mean, variance;
};

/// The map `x -> (x - mean) * slope + offset`, in `T`. Subtracting first keeps the digits that a
/// large mean would cancel, and the offset makes up for the rounding of the mean.
template <class T>
struct Line {
  static Line around(double mean, double slope, double offset) {
    const auto center = static_cast<T>(mean);
    const double lost = std::isfinite(mean) ? (center - mean) * slope : 0;
    return {center, static_cast<T>(slope), static_cast<T>(offset + lost)};
  }

  /// What the statistics of `count` values add to the gradient of each, before it is scaled.
  static Line gradient_correction(Sums<double> sums, double mean, double invstd, int64_t count) {
    const double share = -1 / static_cast<double>(count);
    return around(mean, share * sums.product * invstd * invstd, share * sums.plain);
  }

  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return mul_add(x - center, slope, offset); }

  T center, slope, offset;
};

/// A split of rows into pieces that ignores the thread count, so that sums over rows do too.
struct RowChunks {
  RowChunks(int64_t total_rows, int64_t row_size) : rows(total_rows) {
    // Each chunk has a row of partial sums, which should be small beside the chunk.
    constexpr int64_t kFewestRows = 16, kMostChunks = 64;
    size = std::max({kFewestRows, kValuesPerTask / row_size, (rows - 1) / kMostChunks + 1});
    count = (rows - 1) / size + 1;
  }

  int64_t begin(int64_t chunk) const { return chunk * size; }
  int64_t end(int64_t chunk) const { return std::min((chunk + 1) * size, rows); }

  int64_t rows, size, count;
};

/// Adds rows 1 to `count - 1` of a matrix of partial sums to its row 0.
inline void fold_rows(double* partials, int64_t count, int64_t size) {
  for (int64_t row = 1; row < count; ++row) {
    for (int64_t i = 0; i < size; i += Wide::kLanes) {
      const int64_t n = size - i;
      (Wide::load(partials + i, n) + Wide::load(partials + row * size + i, n))
          .store(partials + i, n);
    }
  }
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAPER_NORMALIZATION_MOMENTS_H_
