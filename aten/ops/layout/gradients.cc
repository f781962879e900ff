#include "taper/aten/ops/layout/gradients.h"

#include "taper/aten/ops/layout/ops.gen.h"
#include "taper/aten/ops/layout/shapes.h"

namespace at::gradients {

std::vector<Tensor> cat_backward(const Tensor& grad, ArrayRef<TensorGeometry> inputs, int64_t dim) {
  dim = shape::is_skipped_by_cat(grad.sizes()) ? 0 : wrap_dim("cat", dim, grad.dim());
  DimVector lengths;
  for (const TensorGeometry& input : inputs) {
    lengths.push_back(shape::is_skipped_by_cat(input.sizes()) ? 0 : input.size(dim));
  }
  std::vector<Tensor> pieces = grad.split_with_sizes(lengths, dim);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (shape::is_skipped_by_cat(inputs[i].sizes())) pieces[i] = pieces[i].view({0});
  }
  return pieces;
}

Tensor repeat_backward(const Tensor& grad, IntArrayRef input_sizes, IntArrayRef repeats) {
  const shape::Tiling tiling(input_sizes, repeats);
  DimVector repeated;
  for (int64_t d = 0; d < std::ssize(tiling.tiled); ++d) {
    if (tiling.tiled[d] != tiling.source[d]) repeated.push_back(d);
  }
  if (repeated.empty()) return grad.view(input_sizes);
  return grad.view(tiling.tiled).sum(IntArrayRef(repeated)).view(input_sizes);
}

Tensor roll_backward(const Tensor& grad, IntArrayRef shifts, IntArrayRef dims) {
  if (grad.numel() == 0) return grad;
  DimVector back;
  // Each size divides numel(), so the remainder is the same rotation, and is safe to negate.
  for (const int64_t shift : shifts) back.push_back(-(shift % grad.numel()));
  return grad.roll(back, dims);
}

Tensor constant_pad_backward(const Tensor& grad, IntArrayRef pad) {
  DimVector opposite;
  for (const int64_t amount : pad) opposite.push_back(-amount);
  return at::constant_pad_nd(grad, opposite);
}

}  // namespace at::gradients
