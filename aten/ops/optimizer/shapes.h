#pragma once

#include <initializer_list>

#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// Checks that `param` is floating, and that the operands which are present have its sizes and
/// dtype, or float for a half type.
void check_update(const char* op, const TensorBase& param,
                  std::initializer_list<const TensorBase*> operands);

}  // namespace at::shape
