#pragma once

#include <cstdint>
#include <iosfwd>

#include "taper/aten/ops/tensor.h"

namespace at {

/// Writes every element, then the type and sizes, as LibTorch does. Wide matrices are split into
/// groups of columns that fit `line_width`. The stream's format flags play no part.
std::ostream& print(std::ostream& out, const Tensor& tensor, int64_t line_width);

/// Prints to standard output.
void print(const Tensor& tensor, int64_t line_width = 80);

/// Prints with lines of 80 characters.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace at
