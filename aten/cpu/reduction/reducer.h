#pragma once

#include <cstdint>

#include "taper/aten/core/small_vector.h"
#include "taper/aten/core/tensor_base.h"
#include "taper/aten/cpu/reduction/fold.h"
#include "taper/aten/ops/reduction/dim_set.h"

namespace at::cpu {

/// Maps a reduction over any dimensions, strides and dtype onto the loops of fold.h.
///
/// The work is cut into tasks by the shape alone, so results do not depend on the thread count. A
/// long reduction is cut into chunks whose totals are folded in turn, so that rounding error grows
/// with the logarithm of its length.
class Reducer {
 public:
  /// Plans to reduce `input`, which must outlive the plan.
  Reducer(const TensorBase& input, DimSet dims);

  /// Plans to fold each column of a contiguous matrix.
  Reducer(const void* data, ScalarType dtype, int64_t rows, int64_t columns);

  /// The dtype of the input.
  ScalarType dtype() const { return dtype_; }

  /// The number of results.
  int64_t outputs() const { return outputs_; }

  /// The number of elements in each.
  int64_t length() const { return length_; }

  /// Computes `outputs()` totals, in an order that suits the input.
  template <class Total>
  void fold(Total* totals, Fold fold, const Measure& measure = {}) const;

  /// Casts totals in that order into a contiguous result.
  template <class Total>
  void store(const TensorBase& result, const Total* totals) const;

 private:
  struct Axis {
    int64_t size;
    int64_t stride;
    int64_t result_stride = 0;
  };
  // Innermost first, and never empty.
  using Axes = SmallVector<Axis, 4>;

  static void simplify(Axes& axes);
  static int64_t offset_of(const Axes& axes, int64_t index, int64_t Axis::* stride = &Axis::stride);
  Totals choose_orientation(bool direct) const;

  const char* data_;
  ScalarType dtype_;
  Axes kept_;
  Axes reduced_;
  int64_t outputs_ = 1;
  int64_t length_ = 1;
};

/// Adds up an array as accurately as `sum` does.
double sum_of(const double* values, int64_t count);

}  // namespace at::cpu
