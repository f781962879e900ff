#pragma once

#include <array>
#include <optional>

#include "taper/aten/core/scalar.h"
#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// The dtype of a sum or product: the one asked for, or else the input's, with integers as `Long`.
ScalarType sum_type(const TensorBase& self, std::optional<ScalarType> dtype);

/// The degrees of freedom of a variance over `length` elements, which are never negative.
double degrees_of_freedom(int64_t length, const std::optional<Scalar>& correction);

/// Throws if a reduction that has no identity would have to produce a result from no elements.
void check_has_elements(const char* op, const TensorBase& self, OptionalIntArrayRef dims);

/// The result of reducing `dims`.
Spec reduced(const char* op, const TensorBase& self, OptionalIntArrayRef dims, bool keepdim,
             ScalarType dtype);

/// The largest or smallest values along `dims`.
Spec extreme(const char* op, const TensorBase& self, IntArrayRef dims, bool keepdim);

/// The largest or smallest values along `dim`, and their indices.
std::array<Spec, 2> located_extreme(const char* op, const TensorBase& self, int64_t dim,
                                    bool keepdim);

/// A variance or standard deviation.
Spec spread(const char* op, const TensorBase& self, OptionalIntArrayRef dims,
            const std::optional<Scalar>& correction, bool keepdim);

}  // namespace at::shape
