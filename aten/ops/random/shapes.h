#pragma once

#include <cstdint>
#include <optional>

#include "taper/aten/core/scalar_type.h"
#include "taper/aten/ops/creation/shapes.h"

namespace at::shape {

/// The integers that a `random_` op draws: `first` plus a random word modulo `count`.
struct IntegerInterval {
  int64_t first;
  /// 0 stands for 2^64.
  uint64_t count;
  /// Whether the word has 64 bits rather than 32.
  bool wide;
  /// Lower results are raised to this, where the dtype would round them out of the interval.
  int64_t lowest = INT64_MIN;
};

/// The largest integer up to which `dtype` holds every one, within the range of Long.
int64_t largest_consecutive_integer(const char* op, ScalarType dtype);

/// The integers from 0 up to the largest consecutive one of `dtype`.
IntegerInterval natural_numbers(ScalarType dtype);

/// The integers in [from, to), less those at the ends that `dtype` would round out of it. Throws if
/// there are none, or they are out of its range.
IntegerInterval integers_between(ScalarType dtype, int64_t from, std::optional<int64_t> to);

/// Throws unless `p` is a probability.
void check_dropout_probability(const char* op, double p);

/// What dropout multiplies the elements that it keeps by.
double dropout_scale(double p, std::optional<bool> train);

}  // namespace at::shape
