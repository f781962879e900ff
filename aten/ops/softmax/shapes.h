#pragma once

#include <array>

#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// A softmax along `dim`, and a mask with one element for each line.
std::array<Spec, 2> normalized(const char* op, const TensorBase& self, int64_t dim);

}  // namespace at::shape
