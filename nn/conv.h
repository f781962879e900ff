#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <variant>

#include "taper/aten/core/arg.h"
#include "taper/nn/cloneable.h"
#include "taper/nn/expanding_array.h"
#include "taper/nn/tags.h"

namespace torch::nn {

namespace detail {

using conv_padding_mode_t =
    std::variant<enumtype::kZeros, enumtype::kReflect, enumtype::kReplicate, enumtype::kCircular>;
template <size_t D>
using conv_padding_t = std::variant<ExpandingArray<D>, enumtype::kValid, enumtype::kSame>;

}  // namespace detail

template <size_t D>
struct ConvOptions {
  using padding_t = detail::conv_padding_t<D>;
  using padding_mode_t = detail::conv_padding_mode_t;

  ConvOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}
  ConvOptions& padding(std::initializer_list<int64_t> sizes) {
    return padding(ExpandingArray<D>(sizes));
  }

  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  /// Added to both sides; or `kValid` for none, or `kSame` to keep the size.
  TORCH_ARG(padding_t, padding) = ExpandingArray<D>(0);
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(padding_mode_t, padding_mode) = kZeros;
};

template <size_t D>
struct ConvTransposeOptions {
  using padding_mode_t = detail::conv_padding_mode_t;

  ConvTransposeOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}

  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  /// Removed from both sides of the output.
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  /// Added to one side of the output.
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  /// Must stay `kZeros`.
  TORCH_ARG(padding_mode_t, padding_mode) = kZeros;
};

/// Convolves [N, C, sizes...] or [C, sizes...] over `D` dimensions.
template <size_t D, class Derived>
class ConvNdImpl : public detail::Layer<Derived, ConvOptions<D>> {
 public:
  explicit ConvNdImpl(const ConvOptions<D>& given);
  ConvNdImpl(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size);

  Tensor forward(const Tensor& input);
  void reset() override;
  /// Draws the parameters anew.
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  Tensor weight;  ///< [out_channels, in_channels / groups, kernel_size...]
  Tensor bias;

 protected:
  /// `forward` with another weight, for subclasses that transform theirs.
  Tensor _conv_forward(const Tensor& input, const Tensor& filters);
};

/// The transpose of a convolution over `D` dimensions, which enlarges its input.
template <size_t D, class Derived>
class ConvTransposeNdImpl : public detail::Layer<Derived, ConvTransposeOptions<D>> {
 public:
  explicit ConvTransposeNdImpl(const ConvTransposeOptions<D>& given);
  ConvTransposeNdImpl(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size);

  /// A stride leaves several sizes possible. `output_size` picks one, in place of `output_padding`.
  Tensor forward(const Tensor& input, const std::optional<IntArrayRef>& output_size = std::nullopt);
  void reset() override;
  /// Draws the parameters anew.
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  Tensor weight;  ///< [in_channels, out_channels / groups, kernel_size...]
  Tensor bias;

 protected:
  Module::DefaultArguments forward_defaults() const override;
};

class Conv1dImpl : public ConvNdImpl<1, Conv1dImpl> {
  using ConvNdImpl::ConvNdImpl;
};
class Conv2dImpl : public ConvNdImpl<2, Conv2dImpl> {
  using ConvNdImpl::ConvNdImpl;
};
class Conv3dImpl : public ConvNdImpl<3, Conv3dImpl> {
  using ConvNdImpl::ConvNdImpl;
};
class ConvTranspose1dImpl : public ConvTransposeNdImpl<1, ConvTranspose1dImpl> {
  using ConvTransposeNdImpl::ConvTransposeNdImpl;
};
class ConvTranspose2dImpl : public ConvTransposeNdImpl<2, ConvTranspose2dImpl> {
  using ConvTransposeNdImpl::ConvTransposeNdImpl;
};
class ConvTranspose3dImpl : public ConvTransposeNdImpl<3, ConvTranspose3dImpl> {
  using ConvTransposeNdImpl::ConvTransposeNdImpl;
};

TORCH_MODULE(Conv1d);
TORCH_MODULE(Conv2d);
TORCH_MODULE(Conv3d);
TORCH_MODULE(ConvTranspose1d);
TORCH_MODULE(ConvTranspose2d);
TORCH_MODULE(ConvTranspose3d);

using Conv1dOptions = ConvOptions<1>;
using Conv2dOptions = ConvOptions<2>;
using Conv3dOptions = ConvOptions<3>;
using ConvTranspose1dOptions = ConvTransposeOptions<1>;
using ConvTranspose2dOptions = ConvTransposeOptions<2>;
using ConvTranspose3dOptions = ConvTransposeOptions<3>;

namespace functional {

template <size_t D>
struct ConvFuncOptions {
  using padding_t = nn::detail::conv_padding_t<D>;

  ConvFuncOptions& padding(std::initializer_list<int64_t> sizes) {
    return padding(ExpandingArray<D>(sizes));
  }

  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TORCH_ARG(padding_t, padding) = ExpandingArray<D>(0);
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
};

template <size_t D>
struct ConvTransposeFuncOptions {
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
};

using Conv1dFuncOptions = ConvFuncOptions<1>;
using Conv2dFuncOptions = ConvFuncOptions<2>;
using Conv3dFuncOptions = ConvFuncOptions<3>;
using ConvTranspose1dFuncOptions = ConvTransposeFuncOptions<1>;
using ConvTranspose2dFuncOptions = ConvTransposeFuncOptions<2>;
using ConvTranspose3dFuncOptions = ConvTransposeFuncOptions<3>;

/// Convolves with an [out, in / groups, kernel...] weight.
Tensor conv1d(const Tensor& input, const Tensor& weight, const Conv1dFuncOptions& options = {});
Tensor conv2d(const Tensor& input, const Tensor& weight, const Conv2dFuncOptions& options = {});
Tensor conv3d(const Tensor& input, const Tensor& weight, const Conv3dFuncOptions& options = {});

/// Applies the transpose of a convolution, with an [in, out / groups, kernel...] weight.
Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose1dFuncOptions& options = {});
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose2dFuncOptions& options = {});
Tensor conv_transpose3d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose3dFuncOptions& options = {});

}  // namespace functional

}  // namespace torch::nn
