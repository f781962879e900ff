#include "taper/aten/ops/view/gradients.h"

#include <algorithm>
#include <numeric>

#include "taper/aten/ops/view/ops.gen.h"

namespace at::gradients {
namespace {

/// Returns the distance from the first element of a non-empty tensor to just past its last.
int64_t span_of(IntArrayRef sizes, IntArrayRef strides) {
  int64_t span = 1;
  for (size_t d = 0; d < sizes.size(); ++d) span += (sizes[d] - 1) * strides[d];
  return span;
}

/// Returns whether each stride steps over all that the smaller ones reach, which rules out overlap.
bool strides_nest(IntArrayRef sizes, IntArrayRef strides) {
  DimVector order(sizes.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t d) { return strides[d]; });
  int64_t span = 1;
  for (const int64_t d : order) {
    if (sizes[d] > 1 && strides[d] < span) return false;
    span += (sizes[d] - 1) * strides[d];
  }
  return true;
}

/// Returns a vector of `length` in which each address holds the sum of the `values` placed on it.
Tensor sum_by_address(Tensor values, int64_t length, IntArrayRef strides, int64_t offset) {
  DimVector expanded;
  for (int64_t d = 0; d < values.dim(); ++d) {
    if (strides[d] == 0 && values.size(d) > 1) expanded.push_back(d);
  }
  if (!expanded.empty()) values = values.sum(IntArrayRef(expanded), /*keepdim=*/true);
  if (strides_nest(values.sizes(), strides)) {
    return internal::spread_strided(values, length, strides, offset);
  }
  const Tensor addresses =
      at::arange(length, values.options().dtype(kLong)).as_strided(values.sizes(), strides, offset);
  return at::zeros({length}, values.options()).index_add_(0, addresses.flatten(), values.flatten());
}

}  // namespace

Tensor unpermute(const Tensor& grad, IntArrayRef dims) {
  DimVector inverse(dims.size(), 0);
  for (int64_t d = 0; d < grad.dim(); ++d) inverse[wrap_dim("permute", dims[d], grad.dim())] = d;
  return grad.permute(inverse);
}

Tensor narrow_backward(const Tensor& grad, IntArrayRef input_sizes, int64_t dim, int64_t start,
                       int64_t length) {
  if (start < 0) start += input_sizes[wrap_dim("narrow", dim, grad.dim())];
  return at::slice_backward(grad, input_sizes, dim, start, start + length, 1);
}

Tensor unfold_backward(const Tensor& grad, IntArrayRef input_sizes, int64_t dim, int64_t size,
                       int64_t step) {
  if (input_sizes.empty()) return grad.sum();
  dim = wrap_dim("unfold", dim, std::ssize(input_sizes));
  const Tensor positions =
      at::arange(input_sizes[dim], grad.options().dtype(kLong)).unfold(0, size, step);
  return at::zeros(input_sizes, grad.options())
      .index_add_(dim, positions.flatten(), grad.movedim(-1, dim + 1).flatten(dim, dim + 1));
}

Tensor read_strided(const Tensor& flat, IntArrayRef sizes, IntArrayRef strides, int64_t offset) {
  const Tensor dense = flat.contiguous();
  return dense.as_strided(sizes, strides, dense.storage_offset() + offset);
}

Tensor as_strided_backward(const Tensor& grad, const TensorGeometry& input, IntArrayRef strides,
                           std::optional<int64_t> storage_offset) {
  if (grad.numel() == 0 || input.numel() == 0) return at::zeros(input.sizes(), grad.options());

  // The gradient passes through a stand-in for the stretch of storage that the two tensors cover.
  const int64_t first = std::min(input.storage_offset(), storage_offset.value_or(INT64_MAX));
  const int64_t input_offset = input.storage_offset() - first;
  const int64_t view_offset = storage_offset.value_or(input.storage_offset()) - first;
  const int64_t length = std::max(input_offset + span_of(input.sizes(), input.strides()),
                                  view_offset + span_of(grad.sizes(), strides));
  Tensor storage = sum_by_address(grad, length, strides, view_offset);

  if (!strides_nest(input.sizes(), input.strides())) {
    const Tensor ones = at::ones({}, grad.options().dtype(kLong)).expand(input.sizes());
    storage = storage / sum_by_address(ones, length, input.strides(), input_offset).clamp_min(1);
  }
  return storage.as_strided(input.sizes(), input.strides(), input_offset);
}

}  // namespace at::gradients
