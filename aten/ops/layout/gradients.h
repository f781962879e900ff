#pragma once

#include <cstdint>
#include <vector>

#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// Cuts `grad` into one view for each input of `cat`.
std::vector<Tensor> cat_backward(const Tensor& grad, ArrayRef<TensorGeometry> inputs, int64_t dim);

/// Sums the tiles of `grad`.
Tensor repeat_backward(const Tensor& grad, IntArrayRef input_sizes, IntArrayRef repeats);

/// Rotates `grad` back.
Tensor roll_backward(const Tensor& grad, IntArrayRef shifts, IntArrayRef dims);

/// Crops what `constant_pad_nd` added, and puts zeros where it cropped.
Tensor constant_pad_backward(const Tensor& grad, IntArrayRef pad);

}  // namespace at::gradients
