#pragma once

#include <cstdint>
#include <string_view>

#include "taper/aten/ops/tensor.h"

namespace at::composite {

/// Convolves over `dims` dimensions, with or without a batch. Errors name `op`.
Tensor conv(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
            const Tensor& bias, IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,
            int64_t groups);

/// Like `conv`, with the padding "same" or "valid".
Tensor conv_named_padding(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, IntArrayRef stride, std::string_view padding,
                          IntArrayRef dilation, int64_t groups);

/// The transpose of `conv`.
Tensor conv_transpose(const char* op, int64_t dims, const Tensor& input, const Tensor& weight,
                      const Tensor& bias, IntArrayRef stride, IntArrayRef padding,
                      IntArrayRef output_padding, int64_t groups, IntArrayRef dilation);

}  // namespace at::composite
