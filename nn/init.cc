#include "taper/nn/init.h"

#include <cmath>
#include <numbers>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/functions.h"

namespace torch::nn::init {
namespace {

// An empty tensor has no fan to divide by, and takes any deviation.
double deviation(double gain, double fan) { return fan > 0 ? gain / std::sqrt(fan) : 0; }

double xavier_deviation(const Tensor& tensor, double gain) {
  const auto [fan_in, fan_out] = _calculate_fan_in_and_fan_out(tensor);
  return deviation(gain, static_cast<double>(fan_in + fan_out) / 2);
}

double kaiming_deviation(const Tensor& tensor, double slope, FanModeType mode,
                         NonlinearityType nonlinearity) {
  const auto [fan_in, fan_out] = _calculate_fan_in_and_fan_out(tensor);
  const int64_t fan = std::holds_alternative<enumtype::kFanIn>(mode) ? fan_in : fan_out;
  return deviation(calculate_gain(nonlinearity, slope), static_cast<double>(fan));
}

Tensor uniform_with_deviation(Tensor tensor, double deviation) {
  const double bound = std::numbers::sqrt3 * deviation;
  return uniform_(std::move(tensor), -bound, bound);
}

}  // namespace

double calculate_gain(NonlinearityType nonlinearity, double param) {
  if (std::holds_alternative<enumtype::kTanh>(nonlinearity)) return 5.0 / 3;
  if (std::holds_alternative<enumtype::kReLU>(nonlinearity)) return std::numbers::sqrt2;
  if (std::holds_alternative<enumtype::kLeakyReLU>(nonlinearity)) {
    return std::sqrt(2 / (1 + param * param));
  }
  return 1;
}

std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor) {
  TORCH_CHECK(
      tensor.dim() >= 2,
      "Fan in and fan out can not be computed for tensor with fewer than 2 dimensions; got ",
      tensor.sizes());
  const int64_t taps = checked_numel("fan", tensor.sizes().slice(2));
  return {tensor.size(1) * taps, tensor.size(0) * taps};
}

Tensor constant_(Tensor tensor, const Scalar& value) {
  const NoGradGuard no_grad;
  return tensor.fill_(value);
}

Tensor zeros_(Tensor tensor) { return constant_(std::move(tensor), 0); }

Tensor ones_(Tensor tensor) { return constant_(std::move(tensor), 1); }

Tensor eye_(Tensor matrix) {
  TORCH_CHECK(matrix.dim() == 2, "eye_: Only tensors with 2 dimensions are supported; got ",
              matrix.sizes());
  const NoGradGuard no_grad;
  matrix.zero_().diagonal().fill_(1);
  return matrix;
}

Tensor dirac_(Tensor tensor) {
  TORCH_CHECK(tensor.dim() >= 3 && tensor.dim() <= 5,
              "dirac_: Only tensors with 3, 4, or 5 dimensions are supported; got ",
              tensor.sizes());
  if (tensor.numel() == 0) return tensor;
  const NoGradGuard no_grad;
  Tensor centre = tensor.zero_();
  while (centre.dim() > 2) centre = centre.select(2, centre.size(2) / 2);
  eye_(centre);
  return tensor;
}

Tensor uniform_(Tensor tensor, double low, double high) {
  const NoGradGuard no_grad;
  return tensor.uniform_(low, high);
}

Tensor normal_(Tensor tensor, double mean, double std) {
  const NoGradGuard no_grad;
  return tensor.normal_(mean, std);
}

Tensor xavier_uniform_(Tensor tensor, double gain) {
  return uniform_with_deviation(tensor, xavier_deviation(tensor, gain));
}

Tensor xavier_normal_(Tensor tensor, double gain) {
  return normal_(tensor, 0, xavier_deviation(tensor, gain));
}

Tensor kaiming_uniform_(Tensor tensor, double a, FanModeType mode, NonlinearityType nonlinearity) {
  return uniform_with_deviation(tensor, kaiming_deviation(tensor, a, mode, nonlinearity));
}

Tensor kaiming_normal_(Tensor tensor, double a, FanModeType mode, NonlinearityType nonlinearity) {
  return normal_(tensor, 0, kaiming_deviation(tensor, a, mode, nonlinearity));
}

void default_weights_(const Tensor& weight, const Tensor& bias) {
  const int64_t fan_in = std::get<0>(_calculate_fan_in_and_fan_out(weight));
  const double bound = deviation(1, static_cast<double>(fan_in));
  uniform_(weight, -bound, bound);
  if (bias.defined()) uniform_(bias, -bound, bound);
}

}  // namespace torch::nn::init
