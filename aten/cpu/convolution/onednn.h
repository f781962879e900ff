#pragma once

#include "taper/aten/cpu/convolution/problem.h"

/// Direct convolution by oneDNN, in either layout.
///
/// Both passes return false, and leave the work to the caller, if oneDNN has no direct kernel for
/// the problem, or the build has no oneDNN.
namespace at::cpu::onednn {

[[nodiscard]] bool forward(const ConvProblem& problem, const ConvForward<float>& operands);
[[nodiscard]] bool backward(const ConvProblem& problem, const ConvBackward<float>& operands);

}  // namespace at::cpu::onednn
