#pragma once

#include <functional>

#include "taper/aten/ops/tensor.h"

namespace at {

/// Views memory that the caller owns and keeps alive. The dtype is the default one unless set.
Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options = {});

/// The same, with strides in elements.
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {});

/// Adopts memory: `deleter(data)` runs when the last tensor over it is gone. If this throws, the
/// memory is still the caller's.
Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 TensorOptions options = {});

/// The same, with strides in elements.
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, TensorOptions options = {});

/// The same, with the first element `storage_offset` elements after `data`.
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, int64_t storage_offset,
                 std::function<void(void*)> deleter, TensorOptions options = {});

}  // namespace at
