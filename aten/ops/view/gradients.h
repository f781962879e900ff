#pragma once

#include <cstdint>
#include <optional>

#include "taper/aten/ops/tensor.h"

namespace at::gradients {

/// Undoes `permute(dims)`.
Tensor unpermute(const Tensor& grad, IntArrayRef dims);

/// Places `grad` where `narrow` reads, in zeros of `input_sizes`.
Tensor narrow_backward(const Tensor& grad, IntArrayRef input_sizes, int64_t dim, int64_t start,
                       int64_t length);

/// Sums the windows in `grad` back onto the positions that `unfold` takes them from.
Tensor unfold_backward(const Tensor& grad, IntArrayRef input_sizes, int64_t dim, int64_t size,
                       int64_t step);

/// Reads the vector `flat` as `as_strided` reads a storage, whatever its own stride and offset.
Tensor read_strided(const Tensor& flat, IntArrayRef sizes, IntArrayRef strides, int64_t offset);

/// Returns the gradient of `input` from that of a view of its storage.
///
/// Elements of the view that share an address have their gradients summed. Elements of the input
/// that share one split its gradient evenly, so that whatever made the input sums them to the
/// whole.
Tensor as_strided_backward(const Tensor& grad, const TensorGeometry& input, IntArrayRef strides,
                           std::optional<int64_t> storage_offset);

}  // namespace at::gradients
