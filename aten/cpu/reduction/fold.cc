#include "taper/aten/cpu/reduction/fold.h"

#include <algorithm>
#include <type_traits>

#include "taper/aten/core/error.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/reduction/fold.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <Fold kFold, class Total, class Element>
struct Folder {
  using V = Vec<Total>;
  static constexpr int64_t kLanes = V::kLanes;
  static constexpr Total kIdentity = identity<Total>(kFold);
  static constexpr bool kMeasured = kFold >= Fold::kDeviations;

  // Reads `min(count, kLanes)` elements.
  static HWY_INLINE V load(const Element* x, int64_t count) {
    if constexpr (std::is_same_v<Element, Total>) {
      return V::load(x, count);
    } else {
      const typename V::Tag totals;
      if (count < kLanes) return hn::PromoteLowerTo(totals, Vec<Element>::load(x, count).raw);
      return hn::PromoteTo(totals, hn::LoadU(hn::Rebind<Element, typename V::Tag>(), x));
    }
  }

  static HWY_INLINE V merge(V a, V b) {
    if constexpr (kFold == Fold::kProduct) return a * b;
    if constexpr (kFold == Fold::kMax) return maximum(a, b);
    if constexpr (kFold == Fold::kMin) return minimum(a, b);
    return a + b;
  }

  static HWY_INLINE V step(V total, V x, V center, V scale) {
    if constexpr (kFold == Fold::kCountNonzero) {
      return total + where(x == 0, 0, 1);
    } else if constexpr (kFold == Fold::kDeviations) {
      return mul_add(x - center, scale, total);
    } else if constexpr (kFold == Fold::kSquaredDeviations) {
      const V deviation = (x - center) * scale;
      return mul_add(deviation, deviation, total);
    } else {
      return merge(total, x);
    }
  }

  static HWY_INLINE Total merge_lanes(V v) {
    const typename V::Tag tag;
    v = merge(v, hn::Reverse2(tag, v.raw));
    if constexpr (kLanes >= 4) v = merge(v, hn::Reverse4(tag, v.raw));
    if constexpr (kLanes >= 8) v = merge(v, hn::Reverse8(tag, v.raw));
    if constexpr (kLanes >= 16) v = merge(v, hn::Reverse(tag, v.raw));
    return hn::GetLane(v.raw);
  }

  // Folds `vectors` vectors, `stride` elements apart, lane by lane. Four chains hide the latency.
  static HWY_INLINE V fold_vectors(V total, const Element* x, int64_t vectors, int64_t stride,
                                   int64_t count, V center, V scale) {
    int64_t i = 0;
    if (vectors >= 4) {
      V second = kIdentity, third = kIdentity, fourth = kIdentity;
      for (; i + 4 <= vectors; i += 4) {
        total = step(total, load(x + i * stride, count), center, scale);
        second = step(second, load(x + (i + 1) * stride, count), center, scale);
        third = step(third, load(x + (i + 2) * stride, count), center, scale);
        fourth = step(fourth, load(x + (i + 3) * stride, count), center, scale);
      }
      total = merge(merge(total, second), merge(third, fourth));
    }
    for (; i < vectors; ++i) total = step(total, load(x + i * stride, count), center, scale);
    return total;
  }

  static void per_row(Total* totals, const FoldBlock& block, const Measure& measure) {
    const int64_t vectors = block.columns / kLanes, rest = block.columns % kLanes;
    const V scale = measure.scale;
    for (int64_t row = 0; row < block.rows; ++row) {
      const Element* x = static_cast<const Element*>(block.data) + row * block.stride;
      const V center = kMeasured && measure.centers ? measure.centers[row] : 0;
      V total = where(Mask<Total>::first(1), totals[row], kIdentity);
      total = fold_vectors(total, x, vectors, kLanes, kLanes, center, scale);
      if (rest > 0) {
        const V tail = load(x + vectors * kLanes, rest);
        total = where(Mask<Total>::first(rest), step(total, tail, center, scale), total);
      }
      totals[row] = merge_lanes(total);
    }
  }

  // Folds `count` columns of some rows, with their totals held in a register.
  static HWY_INLINE void strip(Total* totals, const Element* x, int64_t rows, int64_t stride,
                               int64_t count, const Measure& measure) {
    V center = 0;
    if constexpr (kMeasured) {
      if (measure.centers) center = V::load(measure.centers, count);
    }
    fold_vectors(V::load(totals, count), x, rows, stride, count, center, measure.scale)
        .store(totals, count);
  }

  static void per_column(Total* totals, const FoldBlock& block, const Measure& measure) {
    // A band of rows stays in the first-level cache while its strips are folded. Long rows come a
    // few at a time, which is as many streams as the prefetcher and the cache's ways can follow.
    constexpr int64_t kBandElements = 8192 / sizeof(Element), kMinBand = 8;
    const auto [data, all_rows, columns, stride] = block;
    const int64_t band = std::max(kMinBand, kBandElements / std::max(columns, stride));
    for (int64_t row = 0; row < all_rows; row += band) {
      const Element* x = static_cast<const Element*>(data) + row * stride;
      const int64_t rows = std::min(band, all_rows - row);
      int64_t c = 0;
      for (; c + kLanes <= columns; c += kLanes) {
        strip(totals + c, x + c, rows, stride, kLanes, measure.from(c));
      }
      if (c < columns) strip(totals + c, x + c, rows, stride, columns - c, measure.from(c));
    }
  }
};

template <class Total, class Element, Fold kFold, Fold... kOthers>
FoldLoop<Total> find_among(Fold fold, Totals totals) {
  if constexpr (sizeof...(kOthers) > 0) {
    if (fold != kFold) return find_among<Total, Element, kOthers...>(fold, totals);
  }
  TORCH_INTERNAL_ASSERT(fold == kFold);
  using Loops = Folder<kFold, Total, Element>;
  return totals == Totals::kPerRow ? Loops::per_row : Loops::per_column;
}

template <class Total>
FoldLoop<Total> find_loop(Fold fold, [[maybe_unused]] ScalarType elements, Totals totals) {
  using enum Fold;
  if constexpr (std::is_same_v<Total, float>) {
    return find_among<float, float, kMax, kMin>(fold, totals);
  } else if constexpr (std::is_same_v<Total, int64_t>) {
    return find_among<int64_t, int64_t, kSum, kProduct, kMax, kMin>(fold, totals);
  } else if (elements == kFloat) {
    return find_among<double, float, kSum, kProduct, kCountNonzero, kSquaredDeviations>(fold,
                                                                                        totals);
  } else {
    return find_among<double, double, kSum, kProduct, kMax, kMin, kCountNonzero, kDeviations,
                      kSquaredDeviations>(fold, totals);
  }
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

template <class Total>
FoldLoop<Total> fold_loop(Fold fold, ScalarType elements, Totals totals) {
  HWY_EXPORT_T(Find, find_loop<Total>);
  return HWY_DYNAMIC_DISPATCH_T(Find)(fold, elements, totals);
}

template FoldLoop<float> fold_loop(Fold, ScalarType, Totals);
template FoldLoop<double> fold_loop(Fold, ScalarType, Totals);
template FoldLoop<int64_t> fold_loop(Fold, ScalarType, Totals);

}  // namespace at::cpu
#endif
