#include "taper/aten/ops/convolution/gradients.h"

#include <optional>

#include "taper/aten/ops/convolution/ops.gen.h"

namespace at::gradients {

// The sum of `grad_output * convolution(input, weight)` is linear in each of the three tensors, and
// the forward and backward passes are its three partial derivatives. Differentiating one of them
// therefore gives the other two, with a gradient in the place of one tensor.
std::tuple<Tensor, Tensor, Tensor> convolution_double_backward(
    TensorList grads, const Tensor& grad_output, const Tensor& input, const Tensor& weight,
    const shape::ConvOptions& options, std::array<bool, 3> needs) {
  const Tensor &like_input = grads[0], &like_weight = grads[1], &like_bias = grads[2];
  const auto forward = [&](const Tensor& x, const Tensor& w) {
    return internal::convolution(x, w, {}, options.stride, options.padding, options.dilation,
                                 options.transposed, options.output_padding, options.groups);
  };
  const auto backward = [&](const Tensor& x, const Tensor& w, std::array<bool, 3> mask) {
    return internal::convolution_backward(grad_output, x, w, std::nullopt, options.stride,
                                          options.padding, options.dilation, options.transposed,
                                          options.output_padding, options.groups, mask);
  };

  Tensor for_grad_output, for_input, for_weight;
  if (needs[0]) {
    const auto add = [&](const Tensor& term) {
      for_grad_output = for_grad_output.defined() ? for_grad_output + term : term;
    };
    if (like_input.defined()) add(forward(like_input, weight));
    if (like_weight.defined()) add(forward(input, like_weight));
    if (like_bias.defined()) {
      DimVector sizes(grad_output.dim(), 1);
      sizes[1] = grad_output.size(1);
      add(like_bias.reshape(sizes).expand(grad_output.sizes()));
    }
  }
  if (needs[1] && like_weight.defined()) {
    for_input = std::get<0>(backward(input, like_weight, {true, false, false}));
  }
  if (needs[2] && like_input.defined()) {
    for_weight = std::get<1>(backward(like_input, weight, {false, true, false}));
  }
  return {for_grad_output, for_input, for_weight};
}

}  // namespace at::gradients
