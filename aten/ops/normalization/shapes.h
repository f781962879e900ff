#pragma once

#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// Checks that a weight, bias or statistic, if there is one, has these sizes and a dtype that goes
/// with the input's: the same, or float for a half type.
void check_norm_parameter(const char* op, const char* name, const TensorBase& parameter,
                          IntArrayRef sizes, const TensorBase& input);

/// Checks that the input is a floating tensor of sizes [N, C, ...].
void check_channels_input(const char* op, const TensorBase& input);

}  // namespace at::shape
