#pragma once

#include "taper/aten/cpu/convolution/problem.h"

/// The weight gradient of a convolution that gives each channel one filter of its own, in either
/// layout. Its matrix products would have a single column, so vectors run across channels instead.
namespace at::cpu::depthwise {

/// Whether the algorithm applies, and there are enough channels for its vectors.
inline bool suits(const ConvProblem& p) {
  return p.groups >= 8 && p.groups == p.in_channels && p.groups == p.out_channels;
}

/// Writes `operands.grad_weight`.
void weight_gradient(const ConvProblem& problem, const ConvBackward<float>& operands);

}  // namespace at::cpu::depthwise
