// Distances between all pairs of rows, and their gradients. These are shaped like matrix products,
// with a subtraction in each term.

#include <algorithm>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/matmul/kernels.gen.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/matmul/distances.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// Enough independent sums to hide the latency of an addition.
constexpr int kTileRows = 8;
// The rows that share one packed strip.
constexpr int64_t kBlockRows = 256;
// Sums start afresh after this many terms, which keeps long ones accurate.
constexpr int64_t kLongestSum = 256;

/// A block of rows of one matrix of the result, and one vector of its columns.
struct Strip {
  int64_t batch, first_row, last_row, column, width;
};

/// Calls `body(strip, packed)` over all of `result`, with room for `depth` vectors.
template <class T, class Body>
void for_each_strip(const TensorBase& result, int64_t depth, Body body) {
  constexpr int64_t kLanes = Vec<T>::kLanes, kGrain = 1 << 16;
  const int64_t rows = result.size(1), columns = result.size(2);
  const int64_t blocks = (rows - 1) / kBlockRows + 1, strips = (columns - 1) / kLanes + 1;
  parallel_for(0, result.size(0) * blocks * strips,
               kGrain / (std::min(rows, kBlockRows) * depth) + 1,
               [&](int64_t begin, int64_t end) HWY_ATTR {
                 const Scratch<T> packed(depth * kLanes);
                 for (int64_t task = begin; task < end; ++task) {
                   const int64_t row = task / strips % blocks * kBlockRows;
                   const int64_t column = task % strips * kLanes;
                   body(Strip{task / strips / blocks, row, std::min(rows, row + kBlockRows), column,
                              std::min(kLanes, columns - column)},
                        packed.data());
                 }
               });
}

/// Folds `step(row, k, vector k of packed, sum)` over `k` for each row, and hands the sum to
/// `finish(row, sum)`. A tile that overhangs the strip repeats its last row.
template <class T, class Step, class Finish>
HWY_INLINE void fold_strip(const Strip& strip, const T* packed, int64_t depth, Step step,
                           Finish finish) {
  using V = Vec<T>;
  for (int64_t top = strip.first_row; top < strip.last_row; top += kTileRows) {
    const auto row = [&](int r) { return std::min(top + r, strip.last_row - 1); };
    V totals[kTileRows];
    for (V& total : totals) total = 0;
    for (int64_t k = 0; k < depth;) {
      V sums[kTileRows];
#pragma GCC unroll 8
      for (V& sum : sums) sum = 0;
      for (const int64_t stop = std::min(depth, k + kLongestSum); k < stop; ++k) {
        const V shared = V::load(packed + k * V::kLanes);
#pragma GCC unroll 8
        for (int r = 0; r < kTileRows; ++r) sums[r] = step(row(r), k, shared, sums[r]);
      }
#pragma GCC unroll 8
      for (int r = 0; r < kTileRows; ++r) totals[r] += sums[r];
    }
    for (int r = 0; r < kTileRows; ++r) finish(row(r), totals[r]);
  }
}

// The lanes are rows of `x2`.
template <class T, bool kEuclidean>
void sum_all(const TensorBase& result, const TensorBase& x1, const TensorBase& x2) {
  using V = Vec<T>;
  const int64_t n = x1.size(1), m = x2.size(1), d = x1.size(2);
  for_each_strip<T>(result, d, [&](const Strip& strip, T* packed) HWY_ATTR {
    const T* a = x1.const_data_ptr<T>() + strip.batch * n * d;
    const T* b = x2.const_data_ptr<T>() + (strip.batch * m + strip.column) * d;
    T* out = result.data_ptr<T>() + strip.batch * n * m + strip.column;
    for (int64_t k = 0; k < d; ++k) {
      V(0).store(packed + k * V::kLanes);
      for (int64_t j = 0; j < strip.width; ++j) packed[k * V::kLanes + j] = b[j * d + k];
    }
    fold_strip(
        strip, packed, d,
        [=](int64_t i, int64_t k, V others, V sum) HWY_ATTR {
          const V gap = others - a[i * d + k];
          return kEuclidean ? mul_add(gap, gap, sum) : sum + abs(gap);
        },
        [=](int64_t i, V sum)
            HWY_ATTR { (kEuclidean ? sqrt(sum) : sum).store(out + i * m, strip.width); });
  });
}

// The lanes are coordinates.
template <class T, bool kEuclidean>
void weigh_all(const TensorBase& result, const TensorBase& weights, const TensorBase& x1,
               const TensorBase& x2) {
  using V = Vec<T>;
  const int64_t n = x1.size(1), m = x2.size(1), d = x1.size(2);
  const int64_t down = weights.stride(1), across = weights.stride(2);
  for_each_strip<T>(result, m, [&](const Strip& strip, T* packed) HWY_ATTR {
    const T* w = weights.const_data_ptr<T>() + strip.batch * weights.stride(0);
    const T* a = x1.const_data_ptr<T>() + strip.batch * n * d + strip.column;
    const T* b = x2.const_data_ptr<T>() + strip.batch * m * d + strip.column;
    T* out = result.data_ptr<T>() + strip.batch * n * d + strip.column;
    for (int64_t j = 0; j < m; ++j) V::load(b + j * d, strip.width).store(packed + j * V::kLanes);
    V own[kBlockRows];
    for (int64_t i = strip.first_row; i < strip.last_row; ++i) {
      own[i - strip.first_row] = V::load(a + i * d, strip.width);
    }
    fold_strip(
        strip, packed, m,
        [=, &own](int64_t i, int64_t j, V other, V sum) HWY_ATTR {
          const V gap = own[i - strip.first_row] - other;
          const V slope = kEuclidean ? gap : where(gap == 0, 0, copysign(V(1), gap));
          return mul_add(slope, w[i * down + j * across], sum);
        },
        [=](int64_t i, V sum) HWY_ATTR { sum.store(out + i * d, strip.width); });
  });
}

void sum_pairs(const TensorBase& result, const TensorBase& x1, const TensorBase& x2,
               bool euclidean) {
  visit_floating(result.scalar_type(), "cdist", [&]<class T>() {
    (euclidean ? sum_all<T, true> : sum_all<T, false>)(result, x1, x2);
  });
}

void weigh_pairs(const TensorBase& result, const TensorBase& weights, const TensorBase& x1,
                 const TensorBase& x2, bool euclidean) {
  visit_floating(result.scalar_type(), "cdist", [&]<class T>() {
    (euclidean ? weigh_all<T, true> : weigh_all<T, false>)(result, weights, x1, x2);
  });
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(sum_pairs);
HWY_EXPORT(weigh_pairs);

void sum_differences(const TensorBase& result, const TensorBase& x1, const TensorBase& x2,
                     bool euclidean) {
  HWY_DYNAMIC_DISPATCH(sum_pairs)(result, x1, x2, euclidean);
}

void weigh_differences(const TensorBase& result, const TensorBase& weights, const TensorBase& x1,
                       const TensorBase& x2, bool euclidean) {
  HWY_DYNAMIC_DISPATCH(weigh_pairs)(result, weights, x1, x2, euclidean);
}

}  // namespace at::cpu
#endif
