#include "taper/aten/ops/convolution/shapes.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/ops/convolution/shapes.gen.h"

namespace at::shape {
namespace {

constexpr const char* kOp = "convolution";

/// `a * b + c`, checked.
int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
  int64_t result = 0;
  TORCH_CHECK(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result),
              kOp, ": the sizes overflow; use a smaller stride, padding or dilation");
  return result;
}

void check_options(const ConvOptions& options, int64_t dims) {
  check_conv_list(kOp, "stride", options.stride, dims);
  check_conv_list(kOp, "padding", options.padding, dims);
  check_conv_list(kOp, "dilation", options.dilation, dims);
  check_conv_list(kOp, "output_padding", options.output_padding, dims);
  TORCH_CHECK(options.groups > 0, kOp, ": non-positive groups is not supported, got ",
              options.groups);
  for (int64_t dim = 0; dim < dims; ++dim) {
    const int64_t stride = along(options.stride, dim), dilation = along(options.dilation, dim);
    const int64_t extra = along(options.output_padding, dim);
    TORCH_CHECK(stride > 0, kOp, ": non-positive stride is not supported, got ", options.stride);
    TORCH_CHECK(along(options.padding, dim) >= 0, kOp, ": negative padding is not supported, got ",
                options.padding);
    TORCH_CHECK(dilation > 0, kOp, ": dilation should be greater than zero, but got ",
                options.dilation);
    TORCH_CHECK(options.transposed || extra == 0, kOp, ": output_padding ", options.output_padding,
                " applies only to a transposed convolution");
    TORCH_CHECK(extra >= 0, kOp, ": negative output_padding is not supported, got ",
                options.output_padding);
    TORCH_CHECK(
        extra < std::max(stride, dilation), kOp,
        ": output padding must be smaller than either stride or dilation, but got output_padding ",
        options.output_padding, ", stride ", options.stride, " and dilation ", options.dilation);
  }
}

void check_dtype(const TensorBase& input, const char* name, const TensorBase& other) {
  TORCH_CHECK(other.scalar_type() == input.scalar_type(), kOp, ": Input type (",
              input.scalar_type(), ") and ", name, " type (", other.scalar_type(),
              ") should be the same; convert one with to()");
}

int64_t output_channels(const TensorBase& input, const TensorBase& weight,
                        const ConvOptions& options) {
  const int64_t groups = options.groups;
  TORCH_CHECK(weight.size(0) >= groups && weight.size(0) % groups == 0, kOp,
              ": Given groups=", groups, ", expected weight to be a positive size divisible by ",
              groups, " at dimension 0, but got weight of size ", weight.sizes());
  const int64_t grouped = multiply_add(weight.size(1), groups, 0);
  const int64_t expected = options.transposed ? weight.size(0) : grouped;
  TORCH_CHECK(input.size(1) == expected, kOp, ": Given groups=", groups, ", weight of size ",
              weight.sizes(), ", expected input", input.sizes(), " to have ", expected,
              " channels, but got ", input.size(1), " channels instead");
  return options.transposed ? grouped : weight.size(0);
}

/// Checks everything but the bias.
DimVector output_sizes(const TensorBase& input, const TensorBase& weight,
                       const ConvOptions& options) {
  const int64_t dims = weight.dim() - 2;
  TORCH_CHECK(dims >= 1 && dims <= 3, kOp,
              ": weight should have three to five dimensions, but got ", weight.sizes());
  TORCH_CHECK(input.dim() == weight.dim(), kOp, ": Expected ", weight.dim(),
              "-dimensional input for weight ", weight.sizes(), ", but got input of size ",
              input.sizes());
  check_options(options, dims);
  check_dtype(input, "weight", weight);
  if (!input.is_floating_point() && !isIntegralType(input.scalar_type(), /*include_bool=*/false)) {
    fail_dtype(kOp, input.scalar_type());
  }

  DimVector sizes = {input.size(0), output_channels(input, weight, options)};
  // Kernels hold a padded image, with its lines rounded up to the stride.
  DimVector padded_image = {2, std::max<int64_t>({1, input.size(1), sizes[1]})};
  for (int64_t dim = 0; dim < dims; ++dim) {
    const int64_t size = input.size(2 + dim), taps = weight.size(2 + dim);
    const int64_t stride = along(options.stride, dim), padding = along(options.padding, dim);
    TORCH_CHECK(taps > 0, kOp, ": kernel size should be greater than zero, but got weight of size ",
                weight.sizes());
    TORCH_CHECK(size > 0 || input.size(0) == 0 || input.size(1) == 0, kOp,
                ": Only zero batch or zero channel inputs are supported, but got input shape ",
                input.sizes());
    const int64_t window = multiply_add(taps - 1, along(options.dilation, dim), 1);
    if (options.transposed) {
      const int64_t padded = multiply_add(
          size - 1, stride, multiply_add(1, window, along(options.output_padding, dim)));
      sizes.push_back(multiply_add(-2, padding, padded));
      TORCH_CHECK(sizes.back() > 0, kOp, ": Output size is too small: input ", input.sizes(),
                  " and weight ", weight.sizes(), " give ", sizes.back(), " in dimension ", 2 + dim,
                  "; use less padding than ", options.padding);
      padded_image.push_back(padded);
    } else {
      const int64_t padded = multiply_add(2, padding, size);
      TORCH_CHECK(window <= padded, kOp,
                  ": Kernel size can't be greater than actual input size: in dimension ", 2 + dim,
                  ", weight ", weight.sizes(), " spans ", window, " but input ", input.sizes(),
                  " is ", padded, " with its padding");
      sizes.push_back((padded - window) / stride + 1);
      padded_image.push_back(padded);
    }
  }
  checked_numel(kOp, padded_image);
  checked_numel(kOp, sizes);
  return sizes;
}

void check_bias_sizes(IntArrayRef sizes, const TensorBase& weight, int64_t channels) {
  TORCH_CHECK(sizes.size() == 1 && sizes[0] == channels, kOp, ": Given weight of size ",
              weight.sizes(), ", expected bias to be 1-dimensional with ", channels,
              " elements, but got bias of size ", sizes);
}

}  // namespace

void check_conv_list(const char* op, const char* name, IntArrayRef values, int64_t dims) {
  TORCH_CHECK(values.size() == 1 || static_cast<int64_t>(values.size()) == dims, op, ": expected ",
              name, " to be a single integer value or a list of ", dims, " values, but got ",
              values);
}

MemoryFormat conv_format(const TensorBase& input, const TensorBase& weight) {
  const MemoryFormat format = input.suggest_memory_format();
  return format == MemoryFormat::Contiguous ? weight.suggest_memory_format() : format;
}

Spec convolution(const TensorBase& input, const TensorBase& weight, const TensorBase& bias,
                 IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed,
                 IntArrayRef output_padding, int64_t groups) {
  const DimVector sizes =
      output_sizes(input, weight, {stride, padding, dilation, transposed, output_padding, groups});
  if (bias.defined()) {
    check_bias_sizes(bias.sizes(), weight, sizes[1]);
    check_dtype(input, "bias", bias);
  }
  return {sizes, input.scalar_type(), conv_format(input, weight)};
}

std::array<Spec, 3> convolution_backward(const TensorBase& grad_output, const TensorBase& input,
                                         const TensorBase& weight, OptionalIntArrayRef bias_sizes,
                                         IntArrayRef stride, IntArrayRef padding,
                                         IntArrayRef dilation, bool transposed,
                                         IntArrayRef output_padding, int64_t groups,
                                         std::array<bool, 3> output_mask) {
  const DimVector sizes =
      output_sizes(input, weight, {stride, padding, dilation, transposed, output_padding, groups});
  TORCH_CHECK(grad_output.sizes() == IntArrayRef(sizes), "convolution_backward: grad_output is ",
              grad_output.sizes(), " but the convolution gives ", IntArrayRef(sizes));
  check_dtype(input, "grad_output", grad_output);
  if (output_mask[2] && bias_sizes.has_value()) check_bias_sizes(*bias_sizes, weight, sizes[1]);

  const ScalarType dtype = input.scalar_type();
  return {
      output_mask[0] ? Spec(input.sizes(), dtype, conv_format(input, weight)) : Spec::absent(),
      output_mask[1] ? Spec(weight.sizes(), dtype, weight.suggest_memory_format()) : Spec::absent(),
      output_mask[2] ? Spec({sizes[1]}, dtype) : Spec::absent()};
}

}  // namespace at::shape
