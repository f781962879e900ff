#pragma once

#include <cstdint>

#include "taper/aten/ops/special/special.h"

namespace at::cpu {

/// Computes `function` of `count` arguments a vector at a time, as far as a formula without
/// branches reaches. Writes NaN for the other arguments, and for a function that has no such
/// formula.
///
/// Without `in_full`, the results need only be right as floats.
void evaluate_in_vectors(Special function, int order, bool in_full, double* results,
                         const double* arguments, int64_t count);

}  // namespace at::cpu
