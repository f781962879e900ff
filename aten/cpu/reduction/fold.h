// The SIMD loops under every reduction. Floats are accumulated in double, so that a total neither
// drifts nor overflows on its way. Only their extremes, which round nothing, stay in float.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "taper/aten/core/namespaces.h"
#include "taper/aten/core/scalar_type.h"

namespace at::cpu {

/// A way to combine elements into a total. Integers support the first four, and wrap around.
enum class Fold {
  kSum,
  kProduct,
  kMax,
  kMin,
  kCountNonzero,
  kDeviations,         ///< The sum of `(x - center) * scale`.
  kSquaredDeviations,  ///< The sum of its squares.
};

/// The fold that combines totals of `fold`.
constexpr Fold merging(Fold fold) { return fold < Fold::kCountNonzero ? fold : Fold::kSum; }

/// The total of no elements.
template <class Total>
constexpr Total identity(Fold fold) {
  using Limits = std::numeric_limits<Total>;
  if (fold == Fold::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if (fold == Fold::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return fold == Fold::kProduct ? 1 : 0;
}

/// How the deviation folds measure an element.
struct Measure {
  const double* centers = nullptr;  ///< One for each total, or null for zeros.
  double scale = 1;

  /// The same measure for the totals from `first` on.
  Measure from(int64_t first) const { return {centers ? centers + first : nullptr, scale}; }
};

/// A matrix whose rows are contiguous, and `stride` elements apart.
struct FoldBlock {
  const void* data;
  int64_t rows;
  int64_t columns;
  int64_t stride;
};

/// Whether a block has a total for each row or for each column.
enum class Totals { kPerRow, kPerColumn };

/// Folds a block into `totals`, on top of what they hold.
template <class Total>
using FoldLoop = void (*)(Total* totals, const FoldBlock& block, const Measure& measure);

/// The dtype in which the loops for `Total` read elements of `dtype`.
template <class Total>
constexpr ScalarType folded_type(ScalarType dtype) {
  const bool fits_float = dtype == kFloat || elementSize(dtype) <= 2;
  return std::is_floating_point_v<Total> && fits_float ? kFloat : CppTypeToScalarType<Total>::value;
}

/// The loop for the best instruction set, for elements of a `folded_type`.
template <class Total>
FoldLoop<Total> fold_loop(Fold fold, ScalarType elements, Totals totals);

}  // namespace at::cpu
