// Checks on the numbers that pointwise ops take. `compute` is the dtype that the op computes in.
#pragma once

#include "taper/aten/core/scalar.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// Throws if an integer op would have to drop the fraction of `factor`.
void check_factor(const char* op, ScalarType compute, const Scalar& factor);

/// Throws if an integer op is asked for a negative power.
void check_exponent(const char* op, ScalarType compute, const Scalar& exponent);

/// Throws unless `value`, which the op copies into its result, is within the range of `compute`.
void check_fits(const char* op, ScalarType compute, const Scalar& value);

/// Checks two such values.
void check_both_fit(const char* op, ScalarType compute, const Scalar& first, const Scalar& second);

/// Checks that `value` fits, and that dropping a fraction from `threshold` changes no comparison.
void check_threshold(const char* op, ScalarType compute, const Scalar& threshold,
                     const Scalar& value);

/// Throws if `min` is finite and no finite value of type `compute` reaches up to it.
void check_lower_bound(const char* op, ScalarType compute, const Scalar& min);

/// Throws if `max` is finite and no finite value of type `compute` reaches down to it.
void check_upper_bound(const char* op, ScalarType compute, const Scalar& max);

/// Checks both bounds.
void check_bounds(const char* op, ScalarType compute, const Scalar& min, const Scalar& max);

/// Throws unless `value` has no dimensions.
void check_zero_dim(const char* op, const TensorBase& value);

}  // namespace at::shape
