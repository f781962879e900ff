#pragma once

#include "taper/aten/core/small_vector.h"

namespace c10 {

/// Lists the dimensions of `sizes` from the fastest to the slowest, as some tensors of those sizes
/// have them. Of two dimensions, the first tensor that tells them apart decides, and a stride of
/// zero tells nothing. This must be LibTorch's order, or a program's `view` of a result may throw.
DimVector fastest_first(IntArrayRef sizes, ArrayRef<IntArrayRef> strides);

/// Returns the strides without gaps that put the dimensions in `order`.
DimVector dense_strides_in(IntArrayRef sizes, IntArrayRef order);

}  // namespace c10
