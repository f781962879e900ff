#include "taper/nn/clip_grad.h"

#include <cmath>
#include <vector>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/functions.h"

namespace torch::nn::utils {
namespace {

std::vector<Tensor> gradients_of(TensorList parameters) {
  std::vector<Tensor> gradients;
  for (const Tensor& parameter : parameters) {
    const Tensor& grad = parameter.grad();
    if (grad.defined() && grad.numel() > 0) gradients.push_back(grad);
  }
  return gradients;
}

// The norm of the norms, which waits for a device only once.
double joint_norm(const std::vector<Tensor>& gradients, double order) {
  std::vector<Tensor> norms;
  norms.reserve(gradients.size());
  for (const Tensor& grad : gradients) {
    const Tensor norm = at::linalg_vector_norm(grad, order, std::nullopt, /*keepdim=*/false,
                                               compute_type(grad.scalar_type()));
    norms.push_back(norm.to(gradients[0].device()));
  }
  return at::linalg_vector_norm(at::stack(norms), order).item<double>();
}

}  // namespace

double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type,
                       bool error_if_nonfinite) {
  const NoGradGuard no_grad;
  const std::vector<Tensor> gradients = gradients_of(parameters);
  if (gradients.empty()) return 0;
  const double norm = joint_norm(gradients, norm_type);
  TORCH_CHECK(!error_if_nonfinite || std::isfinite(norm),
              "clip_grad_norm_: The total norm of order ", norm_type,
              " for gradients from `parameters` is non-finite, so it cannot be clipped");
  const double scale = max_norm / (norm + 1e-6);
  if (scale >= 1) return norm;
  for (const Tensor& grad : gradients) grad.mul_(scale);
  return norm;
}

void clip_grad_value_(TensorList parameters, double clip_value) {
  const NoGradGuard no_grad;
  for (const Tensor& grad : gradients_of(parameters)) grad.clamp_(-clip_value, clip_value);
}

}  // namespace torch::nn::utils
