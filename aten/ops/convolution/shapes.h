#pragma once

#include <cstdint>

#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// The arguments that a convolution and its backward pass share.
struct ConvOptions {
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;
  bool transposed;
  IntArrayRef output_padding;
  int64_t groups;
};

/// An option's value along `dim`. A single value serves every dimension.
inline int64_t along(IntArrayRef values, int64_t dim) {
  return values[values.size() == 1 ? 0 : dim];
}

/// Throws unless `values` has one entry or `dims` of them.
void check_conv_list(const char* op, const char* name, IntArrayRef values, int64_t dims);

/// The format of a convolution's result, which is channels-last if either operand is.
MemoryFormat conv_format(const TensorBase& input, const TensorBase& weight);

}  // namespace at::shape
