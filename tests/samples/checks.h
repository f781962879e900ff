// The checks that run on every trial. Each returns what is wrong, or an empty string.
#pragma once

#include <string>

#include "taper/tests/samples/trial.h"

namespace samples {

/// The gradient agrees with finite differences.
std::string check_first_order(const Trial& trial);
/// The gradient's own gradient, by the inputs and by the seeds, agrees with finite differences.
std::string check_second_order(const Trial& trial);
/// The differentiable gradient of `create_graph` equals the plain one.
std::string check_create_graph(const Trial& trial);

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
