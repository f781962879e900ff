#include "taper/aten/ops/layers/composites.h"
#include "taper/aten/ops/layers/ops.gen.h"

namespace at::composite {
namespace {

/// The flat positions above the diagonal of an [n, n] matrix. Unlike `nonzero`, this does not wait
/// for a device.
Tensor above_diagonal(int64_t n, const TensorOptions& options) {
  // Each is one past the last, but that the first of row `r` skips `r + 1` more.
  const Tensor r = at::arange(std::max<int64_t>(n - 1, 0), options);
  const Tensor firsts = (r * (2 * n - 1 - r)).bitwise_right_shift(1);
  return at::ones({n * (n - 1) / 2}, options).index_add_(0, firsts, r + 1).cumsum(0) - 1;
}

}  // namespace

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  constexpr const char* kOp = "cosine_similarity";
  const ScalarType dtype = at::result_type(x1, x2);
  TORCH_CHECK(isFloatingType(dtype), kOp, ": expected common dtype to be floating point, but got ",
              dtype, "; convert an input with to()");
  TORCH_CHECK(eps >= 0, kOp, ": eps must be non-negative, but got ", eps);
  const DimVector sizes = broadcast_sizes(kOp, x1.sizes(), x2.sizes());
  const int64_t along = wrap_dim(kOp, dim, std::ssize(sizes));
  // Normalizing first keeps the products in range. A vector that is broadcast along `dim` grows
  // longer, but one that is merely compared with many is normalized once.
  const auto direction = [&](const Tensor& x) {
    DimVector own(sizes.size(), 1);
    std::copy_backward(x.sizes().begin(), x.sizes().end(), own.end());
    if (!own.empty()) own[along] = sizes[along];
    const Tensor whole = x.to(compute_type(dtype)).expand(own);
    return whole / whole.norm(2, along, /*keepdim=*/true).clamp_min(eps);
  };
  return (direction(x1) * direction(x2)).sum(along).to(dtype);
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  const Tensor distances = (widened(x1) - widened(x2) + eps).norm(p, -1, keepdim);
  const ScalarType dtype = at::result_type(x1, x2);
  return isFloatingType(dtype) ? distances.to(dtype) : distances;
}

Tensor pdist(const Tensor& self, double p) {
  check_floating_input("pdist", self);
  TORCH_CHECK(self.dim() == 2, "pdist only supports 2D tensors, but got ", self.sizes());
  TORCH_CHECK(p >= 0, "pdist only supports non-negative p values, but got ", p);
  constexpr int64_t kNeverByProduct = 2;
  return at::cdist(self, self, p, kNeverByProduct)
      .flatten()
      .index_select(0, above_diagonal(self.size(0), self.options().dtype(kLong)));
}

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const Tensor& bias) {
  TORCH_CHECK(
      input1.dim() > 0 && input1.dim() == input2.dim() &&
          input1.sizes().slice(0, input1.dim() - 1) == input2.sizes().slice(0, input2.dim() - 1),
      "bilinear: inputs ", input1.sizes(), " and ", input2.sizes(),
      " must agree in all but their last dimension");
  TORCH_CHECK(
      weight.dim() == 3 && weight.size(1) == input1.size(-1) && weight.size(2) == input2.size(-1),
      "bilinear: inputs of ", input1.size(-1), " and ", input2.size(-1),
      " features need a weight of [outputs, ", input1.size(-1), ", ", input2.size(-1),
      "], but got ", weight.sizes());
  TORCH_CHECK(!bias.defined() || bias.sizes() == IntArrayRef(weight.size(0)), "bilinear: bias ",
              bias.sizes(), " must have one entry for each output of weight ", weight.sizes());
  const Tensor forms = at::linear(widened(input2), widened(weight).flatten(0, 1))
                           .unflatten(-1, weight.sizes().slice(0, 2));
  const Tensor result = forms.matmul(widened(input1).unsqueeze(-1)).squeeze(-1);
  return (bias.defined() ? result + bias : result).to(input1.scalar_type());
}

}  // namespace at::composite
