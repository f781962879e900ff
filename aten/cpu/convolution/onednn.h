#pragma once

#include "taper/aten/core/half.h"
#include "taper/aten/cpu/convolution/problem.h"

/// Direct convolution by oneDNN, in any layout.
///
/// Both passes return false, and leave the work to the caller, if oneDNN has no accurate direct
/// kernel for the problem, or the build has no oneDNN.
namespace at::cpu::onednn {

[[nodiscard]] bool forward(const ConvProblem& problem, const ConvForward<float>& operands);
[[nodiscard]] bool forward(const ConvProblem& problem, const ConvForward<BFloat16>& operands);

/// Writes `operands.grad_input`. oneDNN's weight gradient is left out: it loses several digits over
/// a large batch, and depends on the number of threads.
[[nodiscard]] bool input_gradient(const ConvProblem& problem, const ConvBackward<float>& operands);
[[nodiscard]] bool input_gradient(const ConvProblem& problem,
                                  const ConvBackward<BFloat16>& operands);

}  // namespace at::cpu::onednn
