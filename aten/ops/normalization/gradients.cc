#include "taper/aten/ops/normalization/gradients.h"

#include "taper/aten/ops/normalization/ops.gen.h"
#include "taper/aten/ops/reduction/composites.h"

namespace at::gradients {
namespace {

using composite::widened;

Tensor weighted(const Tensor& grad, const Tensor& weight) {
  return weight.defined() ? grad * weight : grad;
}

// The statistics are computed afresh, because the saved ones do not depend on the input as far as
// autograd knows. Those only shift and scale it first, which changes no value or derivative, but
// keeps a large mean from cancelling digits and a large spread from overflowing.
class Standardized {
 public:
  Standardized(const Tensor& input, IntArrayRef dims, const Tensor& saved_mean,
               const Tensor& saved_invstd, double eps)
      : dims_(dims) {
    const Tensor wide = widened(input);
    DimVector kept(input.sizes());
    for (int64_t d : dims) kept[d] = 1;
    const auto aligned = [&](const Tensor& t) { return t.view(kept).to(wide.scalar_type()); };
    const Tensor scale = aligned(saved_invstd);
    const Tensor rough = (wide - aligned(saved_mean)) * scale;
    const Tensor centered = rough - mean(rough);
    const Tensor rescale = (mean(centered * centered) + scale * eps * scale).rsqrt();
    invstd_ = scale * rescale;
    values_ = centered * rescale;
  }

  const Tensor& values() const { return values_; }

  // Standardizing ignores shifts and scalings, so those components of `grad` are projected out.
  Tensor input_gradient(const Tensor& grad) const {
    return (grad - mean(grad) - values_ * mean(grad * values_)) * invstd_;
  }

 private:
  Tensor mean(const Tensor& tensor) const { return tensor.mean(dims_, /*keepdim=*/true); }

  IntArrayRef dims_;
  Tensor invstd_, values_;
};

DimVector all_but_channels(const Tensor& input) {
  DimVector dims;
  for (int64_t d = 0; d < input.dim(); ++d) {
    if (d != 1) dims.push_back(d);
  }
  return dims;
}

// Shapes a vector with one value per channel so that it broadcasts against `input`.
Tensor per_channel(const Tensor& vector, const Tensor& input) {
  if (!vector.defined()) return vector;
  DimVector sizes(input.dim(), 1);
  sizes[1] = input.size(1);
  return vector.view(sizes).to(compute_type(input.scalar_type()));
}

}  // namespace

NormGradients batch_norm_training(const Tensor& grad, const Tensor& input, const Tensor& weight,
                                  const Tensor& mean, const Tensor& invstd, double eps,
                                  std::array<bool, 3> needs) {
  const DimVector dims = all_but_channels(input);
  const Standardized x(input, dims, mean, invstd, eps);
  const Tensor g = widened(grad);
  return {needs[0] ? x.input_gradient(weighted(g, per_channel(weight, input))) : Tensor(),
          needs[1] ? (g * x.values()).sum(dims) : Tensor(), needs[2] ? g.sum(dims) : Tensor()};
}

NormGradients batch_norm_inference(const Tensor& grad, const Tensor& input, const Tensor& weight,
                                   const Tensor& mean, const Tensor& invstd,
                                   std::array<bool, 3> needs) {
  const DimVector dims = all_but_channels(input);
  const Tensor g = widened(grad);
  const Tensor scaled = g * per_channel(invstd, input);
  return {needs[0] ? weighted(scaled, per_channel(weight, input)) : Tensor(),
          needs[1] ? (scaled * (input - per_channel(mean, input))).sum(dims) : Tensor(),
          needs[2] ? g.sum(dims) : Tensor()};
}

NormGradients layer_norm(const Tensor& grad, const Tensor& input, const Tensor& weight,
                         const Tensor& mean, const Tensor& invstd, double eps,
                         std::array<bool, 3> needs) {
  DimVector dims;
  for (int64_t d = mean.dim(); d < input.dim(); ++d) dims.push_back(d);
  const Standardized x(input, dims, mean, invstd, eps);
  const Tensor g = widened(grad);
  return {needs[0] ? x.input_gradient(weighted(g, weight)) : Tensor(),
          needs[1] ? g * x.values() : Tensor(), needs[2] ? g : Tensor()};
}

}  // namespace at::gradients
