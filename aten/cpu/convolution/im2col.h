#pragma once

#include "taper/aten/cpu/convolution/problem.h"

/// Any convolution of float, double or uint64_t in either layout, as matrix products over
/// unfolded patches.
namespace at::cpu::im2col {

template <class T>
void forward(const ConvProblem& problem, const ConvForward<T>& operands);

template <class T>
void backward(const ConvProblem& problem, const ConvBackward<T>& operands);

}  // namespace at::cpu::im2col
