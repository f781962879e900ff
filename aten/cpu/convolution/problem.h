#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>

#include "taper/aten/cpu/matmul/matrix.h"

namespace at::cpu {

/// Depth, height and width.
using Extents = std::array<int64_t, 3>;

constexpr int64_t volume(const Extents& extents) { return extents[0] * extents[1] * extents[2]; }

/// The layout of a dense batch of images.
struct Images {
  int64_t channels;
  int64_t pixels;
  bool channels_last;

  /// One image of `batch`, as a [channels, pixels] matrix.
  template <class T>
  Matrix<T> image(T* batch, int64_t index) const {
    T* data = batch + index * channels * pixels;
    return channels_last ? row_major(data, pixels, channels).t()
                         : row_major(data, channels, pixels);
  }
};

/// A convolution as every algorithm sees it: not empty, not transposed, and over three dimensions,
/// of which the leading ones may have size 1.
///
/// The input is [batch, in_channels, input...] and the output [batch, out_channels, output...],
/// both dense. The weight is a contiguous [out_channels, in_channels / groups, kernel...].
struct ConvProblem {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t in_channels = 1;
  int64_t out_channels = 1;
  Extents input = {1, 1, 1};
  Extents output = {1, 1, 1};
  Extents kernel = {1, 1, 1};
  Extents stride = {1, 1, 1};
  Extents dilation = {1, 1, 1};
  /// The zeros before the input. Those after it are as many as `output` needs.
  Extents padding = {0, 0, 0};
  bool channels_last = false;

  Images inputs() const { return {in_channels, volume(input), channels_last}; }
  Images outputs() const { return {out_channels, volume(output), channels_last}; }

  /// The input elements that one output element sums.
  int64_t patch_size() const { return in_channels / groups * volume(kernel); }

  /// The length of padded input that the outputs read along `dim`.
  int64_t reach(int dim) const {
    return (output[dim] - 1) * stride[dim] + (kernel[dim] - 1) * dilation[dim] + 1;
  }

  /// The length along `dim` of a copy of the input that has its padding in place.
  int64_t padded_size(int dim) const { return std::max(reach(dim), padding[dim] + input[dim]); }

  auto operator<=>(const ConvProblem&) const = default;
};

/// The operands of a forward pass. `bias` may be null.
template <class T>
struct ConvForward {
  T* output = nullptr;
  const T* input = nullptr;
  const T* weight = nullptr;
  const T* bias = nullptr;
};

/// The operands of a backward pass. A gradient that is not wanted is null. `input` is read only for
/// `grad_weight`, and `weight` only for `grad_input`.
template <class T>
struct ConvBackward {
  T* grad_input = nullptr;
  T* grad_weight = nullptr;
  const T* grad_output = nullptr;
  const T* input = nullptr;
  const T* weight = nullptr;
};

}  // namespace at::cpu
