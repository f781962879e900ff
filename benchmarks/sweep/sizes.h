#pragma once

#include <array>
#include <deque>

#include "taper/tests/samples/trial.h"

namespace samples {

inline constexpr std::array kSizeNames = {"small", "medium", "large"};

/// Rows with a case for each size, for the ops whose sizes must be chosen with thought.
const std::deque<Sample>& sized_rows();

/// Receives the index of a size, that of the row's case from which it was made, and its inputs.
using SizeReceiver = c10::function_ref<void(size_t size, size_t source, const Case& inputs)>;

/// Makes the sizes of a row of the tests by scaling one of its cases, as far as the op allows.
void grow(const Sample& row, ScalarType dtype, SizeReceiver receive);

}  // namespace samples
