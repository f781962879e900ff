// The operands of the batch norm kernels, as dense arrays.
#pragma once

#include <cstdint>

#include "taper/aten/core/tensor_base.h"

namespace at::cpu {

/// A dense tensor seen as [outer, channels, inner]. Channels-last tensors have an `inner` of 1.
struct ChannelLayout {
  /// Describes a non-empty input of sizes [N, C, ...], once it is dense in `format`.
  ChannelLayout(const TensorBase& input, MemoryFormat format)
      : outer(input.size(1) == 1                   ? 1
              : format == MemoryFormat::Contiguous ? input.size(0)
                                                   : input.numel() / input.size(1)),
        channels(input.size(1)),
        inner(input.numel() / (outer * channels)) {}

  int64_t per_channel() const { return outer * inner; }

  int64_t outer, channels, inner;
};

/// The forward pass. Arrays have one value per channel, and `weight` and `bias` may be null.
struct BatchNormForward {
  ChannelLayout layout;
  TensorBase output, input;
  const double *weight, *bias;
  double *mean, *variance;  ///< Written when `training`, and otherwise given.
  double* invstd;
  double eps;
  bool training;
};

/// The backward pass. `weight` may be null, and so may the gradients that are not wanted.
struct BatchNormBackward {
  ChannelLayout layout;
  TensorBase grad_input, grad_output, input;
  double *grad_weight, *grad_bias;
  const double *weight, *mean, *invstd;
  bool training;
};

}  // namespace at::cpu
