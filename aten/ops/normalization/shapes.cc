#include "taper/aten/ops/normalization/shapes.h"

#include "taper/aten/ops/normalization/shapes.gen.h"

namespace at::shape {
namespace {

void check_floating(const char* op, const TensorBase& input) {
  TORCH_CHECK_NOT_IMPLEMENTED(input.is_floating_point(), op, ": not implemented for '",
                              input.scalar_type(), "'; convert the input to a floating type");
}

Spec in_format_of(const TensorBase& input) {
  return Spec(input.sizes(), input.scalar_type(), input.suggest_memory_format());
}

std::array<Spec, 3> batch_norm(const TensorBase& input, const TensorBase& weight,
                               const TensorBase& bias, const TensorBase& running_mean,
                               const TensorBase& running_var) {
  constexpr const char* kOp = "batch_norm";
  check_channels_input(kOp, input);
  const IntArrayRef channels = input.sizes().slice(1, 1);
  check_norm_parameter(kOp, "weight", weight, channels, input);
  check_norm_parameter(kOp, "bias", bias, channels, input);
  check_norm_parameter(kOp, "running_mean", running_mean, channels, input);
  check_norm_parameter(kOp, "running_var", running_var, channels, input);
  return {in_format_of(input), Spec(channels, kDouble), Spec(channels, kDouble)};
}

std::array<Spec, 3> gradients(const Spec& input, IntArrayRef parameter_sizes,
                              std::array<bool, 3> wanted) {
  const Spec parameter(parameter_sizes, compute_type(input.dtype));
  return {wanted[0] ? input : Spec::absent(), wanted[1] ? parameter : Spec::absent(),
          wanted[2] ? parameter : Spec::absent()};
}

}  // namespace

void check_norm_parameter(const char* op, const char* name, const TensorBase& parameter,
                          IntArrayRef sizes, const TensorBase& input) {
  if (!parameter.defined()) return;
  TORCH_CHECK(parameter.sizes() == sizes, op, ": ", name, " should contain ",
              checked_numel(op, sizes), " elements, in sizes ", sizes, " to match input ",
              input.sizes(), ", but has sizes ", parameter.sizes());
  const ScalarType dtype = parameter.scalar_type();
  TORCH_CHECK(dtype == input.scalar_type() || dtype == compute_type(input.scalar_type()), op,
              ": expected scalar type ", input.scalar_type(), " but found ", dtype, " for ", name,
              "; convert it or the input");
}

void check_channels_input(const char* op, const TensorBase& input) {
  TORCH_CHECK(input.dim() >= 2, op, ": expected an input of sizes [N, C, ...], but got ",
              input.sizes());
  check_floating(op, input);
}

std::array<Spec, 3> batch_norm_training(const TensorBase& input, const TensorBase& weight,
                                        const TensorBase& bias, const TensorBase& running_mean,
                                        const TensorBase& running_var, double /*momentum*/,
                                        double /*eps*/) {
  std::array<Spec, 3> specs = batch_norm(input, weight, bias, running_mean, running_var);
  TORCH_CHECK_VALUE(input.numel() == 0 || input.numel() > input.size(1),
                    "batch_norm: Expected more than 1 value per channel when training, got input "
                    "size ",
                    input.sizes(), "; use a larger batch or evaluation mode");
  return specs;
}

std::array<Spec, 3> batch_norm_inference(const TensorBase& input, const TensorBase& weight,
                                         const TensorBase& bias, const TensorBase& running_mean,
                                         const TensorBase& running_var, double /*eps*/) {
  return batch_norm(input, weight, bias, running_mean, running_var);
}

std::array<Spec, 3> batch_norm_backward(const TensorBase& grad_output, const TensorBase& input,
                                        const TensorBase& /*weight*/, const TensorBase& mean,
                                        const TensorBase& /*invstd*/, bool /*training*/,
                                        std::array<bool, 3> wanted) {
  TORCH_INTERNAL_ASSERT(grad_output.sizes() == input.sizes());
  return gradients(in_format_of(input), mean.sizes(), wanted);
}

std::array<Spec, 3> layer_norm_forward(const TensorBase& input, IntArrayRef normalized_shape,
                                       const TensorBase& weight, const TensorBase& bias,
                                       double /*eps*/) {
  constexpr const char* kOp = "layer_norm";
  check_floating(kOp, input);
  TORCH_CHECK(!normalized_shape.empty(), kOp,
              ": Expected normalized_shape to be at least 1-dimensional");
  const int64_t leading = input.dim() - static_cast<int64_t>(normalized_shape.size());
  TORCH_CHECK(leading >= 0 && input.sizes().slice(leading) == normalized_shape, kOp,
              ": Given normalized_shape=", normalized_shape,
              ", expected an input whose last sizes are those, but got ", input.sizes());
  check_norm_parameter(kOp, "weight", weight, normalized_shape, input);
  check_norm_parameter(kOp, "bias", bias, normalized_shape, input);
  const Spec statistic(input.sizes().slice(0, leading), kDouble);
  return {Spec(input.sizes(), input.scalar_type()), statistic, statistic};
}

std::array<Spec, 3> layer_norm_backward(const TensorBase& grad_output, const TensorBase& input,
                                        IntArrayRef normalized_shape, const TensorBase& /*weight*/,
                                        const TensorBase& /*mean*/, const TensorBase& /*invstd*/,
                                        std::array<bool, 3> wanted) {
  TORCH_INTERNAL_ASSERT(grad_output.sizes() == input.sizes());
  return gradients(Spec(input.sizes(), input.scalar_type()), normalized_shape, wanted);
}

}  // namespace at::shape
