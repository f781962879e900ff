#include <tuple>

#include "taper/aten/core/replay.h"
#include "taper/aten/ops/normalization/ops.gen.h"
#include "taper/aten/ops/normalization/shapes.h"

namespace at::composite {

Tensor batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum, double eps, bool /*cudnn_enabled*/) {
  TORCH_CHECK(running_mean.defined() == running_var.defined(),
              "batch_norm: running_mean and running_var must either both be given or neither");
  if (training) {
    const auto updated = [](const Tensor& t) { return Take::is_repeating() ? Tensor() : t; };
    return std::get<0>(at::internal::batch_norm_training(input, weight, bias, updated(running_mean),
                                                         updated(running_var), momentum, eps));
  }
  TORCH_CHECK(running_mean.defined(),
              "batch_norm: running_mean must be defined in evaluation mode");
  return std::get<0>(
      at::internal::batch_norm_inference(input, weight, bias, running_mean, running_var, eps));
}

Tensor group_norm(const Tensor& input, int64_t num_groups, const Tensor& weight, const Tensor& bias,
                  double eps, bool /*cudnn_enabled*/) {
  constexpr const char* kOp = "group_norm";
  shape::check_channels_input(kOp, input);
  const int64_t channels = input.size(1);
  TORCH_CHECK(
      num_groups > 0 && channels % num_groups == 0, kOp,
      ": Expected number of channels in input to be divisible by num_groups, but got input ",
      input.sizes(), " and num_groups=", num_groups);
  shape::check_norm_parameter(kOp, "weight", weight, channels, input);
  shape::check_norm_parameter(kOp, "bias", bias, channels, input);

  const int64_t group_size = checked_numel(kOp, input.sizes().slice(1)) / num_groups;
  const Tensor groups =
      input.reshape({input.size(0), num_groups, group_size}).to(compute_type(input.scalar_type()));
  Tensor result = at::layer_norm(groups, group_size, {}, {}, eps).view(input.sizes());
  if (weight.defined() || bias.defined()) {
    // With these statistics, batch norm is a one-pass scale and shift of each channel.
    const auto widened = [&](const Tensor& t) {
      return t.defined() ? t.to(result.scalar_type()) : t;
    };
    result = at::batch_norm(result, widened(weight), widened(bias),
                            at::zeros({channels}, result.options()),
                            at::ones({channels}, result.options()), /*training=*/false,
                            /*momentum=*/0, /*eps=*/0, /*cudnn_enabled=*/false);
  }
  return result.to(input.scalar_type()).contiguous(input.suggest_memory_format());
}

}  // namespace at::composite
