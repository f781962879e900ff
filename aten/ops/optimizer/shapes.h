#pragma once

#include <initializer_list>

#include "taper/aten/core/tensor_base.h"

namespace at::shape {

using TensorLists = std::initializer_list<ArrayRef<TensorBase>>;

/// Checks that `params` are floating, and that each list has an operand to match each of them: of
/// its sizes and dtype, or float for a half type. An `optional` list may be empty.
void check_update(const char* op, ArrayRef<TensorBase> params, TensorLists required,
                  TensorLists optional);

/// Checks that `tensor` is one element of `dtype`.
void check_single(const char* op, const TensorBase& tensor, ScalarType dtype);

}  // namespace at::shape
