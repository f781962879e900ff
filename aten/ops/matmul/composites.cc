#include <cstdint>

#include "taper/aten/ops/matmul/ops.gen.h"

namespace at::composite {
namespace {

/// The dimensions before the last two.
IntArrayRef batch_sizes(const Tensor& matrices) {
  return matrices.sizes().slice(0, matrices.dim() - 2);
}

DimVector followed_by(IntArrayRef leading, IntArrayRef trailing) {
  DimVector sizes(leading.begin(), leading.end());
  sizes.insert(sizes.end(), trailing.begin(), trailing.end());
  return sizes;
}

/// Broadcasts the batch dimensions to `batch` and merges them into one.
Tensor as_batch(const Tensor& matrices, IntArrayRef batch) {
  if (batch.size() == 1 && batch_sizes(matrices) == batch) return matrices;
  const IntArrayRef matrix = matrices.sizes().slice(matrices.dim() - 2);
  return matrices.expand(followed_by(batch, matrix))
      .reshape(followed_by({checked_numel("matmul", batch)}, matrix));
}

}  // namespace

Tensor outer(const Tensor& self, const Tensor& vec2) {
  TORCH_CHECK(self.dim() == 1 && vec2.dim() == 1, "outer: Expected 1-D arguments, but got ",
              self.sizes(), " and ", vec2.sizes());
  return self.unsqueeze(1) * vec2;
}

Tensor matmul(const Tensor& self, const Tensor& other) {
  TORCH_CHECK(self.defined() && other.defined(), "matmul: an operand is undefined");
  TORCH_CHECK(self.dim() > 0 && other.dim() > 0,
              "matmul: both arguments to matmul need to be at least 1D, but they are ", self.dim(),
              "D and ", other.dim(), "D; multiply by a number with *");
  if (self.dim() == 2 && other.dim() == 2) return self.mm(other);
  TORCH_CHECK(self.size(-1) == other.size(other.dim() == 1 ? 0 : -2),
              "matmul: mat1 and mat2 shapes cannot be multiplied (", self.sizes(), " and ",
              other.sizes(), ")");
  if (other.dim() == 1 && self.dim() <= 2)
    return self.dim() == 1 ? self.dot(other) : self.mv(other);
  // A factor that the whole batch shares makes one large product, and so does its gradient.
  if (other.dim() <= 2) return at::linear(self, other.t());
  if (self.dim() == 1) return at::matmul(self.unsqueeze(0), other).squeeze(-2);
  if (self.dim() == 2 && self.requires_grad() && GradMode::is_enabled()) {
    return at::linear(other.transpose(-1, -2), self).transpose(-1, -2).contiguous();
  }

  const DimVector batch = broadcast_sizes("matmul", batch_sizes(self), batch_sizes(other));
  const Tensor product = as_batch(self, batch).bmm(as_batch(other, batch));
  return batch.size() == 1 ? product : product.view(followed_by(batch, product.sizes().slice(1)));
}

}  // namespace at::composite
