// The checks that run on every trial. Each returns what is wrong, or an empty string.
#pragma once

#include <string>

#include "taper/tests/samples/trial.h"

namespace samples {

/// The gradient agrees with finite differences.
std::string check_first_order(const Trial& trial);
/// The gradient's own gradient, by the inputs and by the seeds, agrees with finite differences.
std::string check_second_order(const Trial& trial);
/// So does the gradient of that.
std::string check_third_order(const Trial& trial);
/// The differentiable gradient of `create_graph` equals the plain one.
std::string check_create_graph(const Trial& trial);
/// Forward mode gives the transpose of what backward gives, in the in-place form too.
std::string check_forward_mode(const Trial& trial);
/// Forward mode over backward, and backward over forward mode, equal backward over backward.
std::string check_mixed_modes(const Trial& trial);

/// After a write to any input or output, backward throws or is still right.
std::string check_overwritten_operands(const Trial& trial);
/// Backward frees all that the op has saved, and a second one throws or is still right.
std::string check_release(const Trial& trial);
/// The in-place form on a strided view of a larger tensor gives the gradients of the whole.
std::string check_inplace_on_view(const Trial& trial);
/// The in-place form refuses a leaf, its views, a no-grad view and an inference tensor, untouched.
std::string check_forbidden_targets(const Trial& trial);
/// Every write bumps the version.
std::string check_versions(const Trial& trial);
/// The in-place and out forms act as if on copies when their target is also an input.
std::string check_aliased_targets(const Trial& trial);

/// Neither the op nor its backward writes to an input or a seed.
std::string check_inputs_unchanged(const Trial& trial);
/// The method, and the call without gradients, equal the function.
std::string check_method(const Trial& trial);
/// The in-place form gives the function's values and gradients.
std::string check_inplace(const Trial& trial);
/// The out form fills empty, contiguous and strided destinations with the function's values.
std::string check_out(const Trial& trial);

/// Strided, offset and channels-last inputs and seeds give what contiguous ones do.
std::string check_layouts(const Trial& trial);
/// Float and the half types give what double does.
std::string check_precision(const Trial& trial);
/// Every instruction set that this machine has gives what the best one does.
std::string check_instruction_sets(const Trial& trial);
/// Several threads give exactly what one does.
std::string check_threads(const Trial& trial);

}  // namespace samples
