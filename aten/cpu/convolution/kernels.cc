#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/convolution/chunked_sum.h"
#include "taper/aten/cpu/convolution/depthwise.h"
#include "taper/aten/cpu/convolution/im2col.h"
#include "taper/aten/cpu/convolution/kernels.gen.h"
#include "taper/aten/cpu/convolution/onednn.h"
#include "taper/aten/cpu/convolution/winograd.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/matmul/bfloat16_product.h"
#include "taper/aten/cpu/matmul/gemm.h"
#include "taper/aten/cpu/matmul/product_type.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/ops/convolution/problem.h"

namespace at::cpu {
namespace {

/// The dtype to compute in. An input gradient takes a term from each tap in turn, and a float
/// would lose digits over those of a very long filter.
ScalarType working_type(const ConvProblem& p, ScalarType dtype, bool sums_over_taps) {
  constexpr int64_t kLongFilter = 1024;
  const bool is_long = sums_over_taps && volume(p.kernel) > kLongFilter;
  return is_long && isFloatingType(dtype) ? kDouble : holding_type(dtype);
}

bool is_depthwise(const ConvProblem& p) { return p.groups > 1 && p.groups == p.in_channels; }

/// oneDNN lays vectors along the channels and takes some ten microseconds to start, so unfolded
/// patches win where the channels or the work are few.
bool prefers_onednn(const ConvProblem& p) {
  constexpr int64_t kMinChannels = 16, kMinWork = 1 << 21;
  const int64_t outputs = p.batch * p.out_channels * volume(p.output);
  if (is_depthwise(p)) return outputs >= kMinWork / kMinChannels / p.patch_size();
  return p.in_channels / p.groups >= kMinChannels && outputs >= kMinWork / p.patch_size();
}

/// Whether to try the processor's BFloat16 instructions, which sum in float. The weight's gradient
/// never takes them, for the reason that it is never oneDNN's.
bool suits_bfloat16(const ConvProblem& p, ScalarType dtype, bool transposed) {
  return dtype == kBFloat16 && !transposed && p.batch * volume(p.input) * p.patch_size() > 0 &&
         prefers_onednn(p) && has_native_bfloat16();
}

bool forward_in_bfloat16(const ConvProblem& p, MemoryFormat format, const TensorBase& result,
                         const TensorBase& input, const TensorBase& weight,
                         const TensorBase& bias) {
  const TensorBase x = dense(input, kBFloat16, format), w = dense(weight, kBFloat16),
                   b = dense(bias, kBFloat16);
  return result.is_contiguous(format) &&
         onednn::forward(p, ConvForward<BFloat16>{elements<BFloat16>(result), elements<BFloat16>(x),
                                                  elements<BFloat16>(w), elements<BFloat16>(b)});
}

bool input_gradient_in_bfloat16(const ConvProblem& p, MemoryFormat format,
                                const TensorBase& grad_input, const TensorBase& grad_output,
                                const TensorBase& weight) {
  const TensorBase dy = dense(grad_output, kBFloat16, format), w = dense(weight, kBFloat16);
  return grad_input.is_contiguous(format) &&
         onednn::input_gradient(p,
                                ConvBackward<BFloat16>{.grad_input = elements<BFloat16>(grad_input),
                                                       .grad_output = elements<BFloat16>(dy),
                                                       .weight = elements<BFloat16>(w)});
}

template <class T>
void forward(const ConvProblem& p, const ConvForward<T>& operands) {
  if constexpr (std::is_same_v<T, float>) {
    if (winograd::suits(p) && winograd::forward(p, operands)) return;
    if (prefers_onednn(p) && onednn::forward(p, operands)) return;
  }
  im2col::forward(p, operands);
}

template <class T>
void backward(const ConvProblem& p, ConvBackward<T> operands) {
  if constexpr (std::is_same_v<T, float>) {
    if (winograd::suits(p) && winograd::backward(p, operands)) return;
    if (operands.grad_input && prefers_onednn(p) && onednn::input_gradient(p, operands)) {
      operands.grad_input = nullptr;
    }
    if (operands.grad_weight && depthwise::suits(p)) {
      depthwise::weight_gradient(p, operands);
      operands.grad_weight = nullptr;
    }
  }
  if (operands.grad_input || operands.grad_weight) im2col::backward(p, operands);
}

/// Adds `bias[c]` to channel `c` of every image.
template <class T>
void add_bias(T* batch, int64_t count, const Images& images, const T* bias) {
  const T one = 1;
  const int64_t grain = blocks_covering(kWorkPerThread / 8, images.channels * images.pixels);
  parallel_for(0, count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Matrix<T> image = images.image(batch, i);
      gemm<T>({.c = image,
               .a = row_major(bias, images.channels, 1),
               .b = {&one, 1, images.pixels, 0, 0},
               .addend = image});
    }
  });
}

/// Sets `sums[c]` to the sum of channel `c` over all images.
template <class T>
void sum_channels(T* sums, const T* batch, int64_t count, const Images& images) {
  if (images.channels_last) {
    return sum_rows(sums, row_major(batch, count * images.pixels, images.channels));
  }
  const int64_t planes = count * images.channels;
  const Scratch<T> ones(images.pixels), plane_sums(planes);
  std::fill_n(ones.data(), images.pixels, T{1});
  gemm<T>({.c = row_major(plane_sums.data(), planes, 1),
           .a = row_major(batch, planes, images.pixels),
           .b = row_major(ones.data(), images.pixels, 1)});
  sum_rows<T>(sums, row_major(plane_sums.data(), count, images.channels));
}

}  // namespace

void convolution(const TensorBase& result, const TensorBase& input, const TensorBase& weight,
                 const TensorBase& bias, IntArrayRef stride, IntArrayRef padding,
                 IntArrayRef dilation, bool transposed, IntArrayRef output_padding,
                 int64_t groups) {
  if (result.numel() == 0) return;
  const MemoryFormat format = shape::conv_format(input, weight);
  const ConvProblem p = shape::conv_problem(
      input, result, weight, {stride, padding, dilation, transposed, output_padding, groups});
  if (suits_bfloat16(p, result.scalar_type(), transposed) &&
      forward_in_bfloat16(p, format, result, input, weight, bias)) {
    return;
  }
  const ScalarType dtype = working_type(p, result.scalar_type(), transposed);
  const TensorBase x = dense(input, dtype, format), w = dense(weight, dtype),
                   b = dense(bias, dtype);
  const StagedOutput staged(result, dtype, format);
  const TensorBase& y = staged.tensor();

  visit_product_type(dtype, [&]<class T>() {
    if (input.numel() == 0) {
      fill_with(y, 0);
    } else if (transposed) {
      backward<T>(
          p,
          {.grad_input = elements<T>(y), .grad_output = elements<T>(x), .weight = elements<T>(w)});
    } else {
      return forward<T>(p, {elements<T>(y), elements<T>(x), elements<T>(w), elements<T>(b)});
    }
    if (bias.defined()) {
      add_bias<T>(elements<T>(y), p.batch, transposed ? inputs_of(p) : outputs_of(p),
                  elements<T>(b));
    }
  });
  staged.commit();
}

void convolution_backward(const TensorBase& grad_input, const TensorBase& grad_weight,
                          const TensorBase& grad_bias, const TensorBase& grad_output,
                          const TensorBase& input, const TensorBase& weight,
                          OptionalIntArrayRef /*bias_sizes*/, IntArrayRef stride,
                          IntArrayRef padding, IntArrayRef dilation, bool transposed,
                          IntArrayRef output_padding, int64_t groups,
                          std::array<bool, 3> /*output_mask*/) {
  const MemoryFormat format = shape::conv_format(input, weight);
  const ConvProblem p = shape::conv_problem(
      input, grad_output, weight, {stride, padding, dilation, transposed, output_padding, groups});
  const bool is_done = grad_input.defined() && suits_bfloat16(p, input.scalar_type(), transposed) &&
                       input_gradient_in_bfloat16(p, format, grad_input, grad_output, weight);
  const TensorBase of_input = is_done ? TensorBase() : grad_input;
  const ScalarType dtype = working_type(p, input.scalar_type(), of_input.defined() && !transposed);
  const TensorBase dy = dense(grad_output, dtype, format);
  const TensorBase x = grad_weight.defined() ? dense(input, dtype, format) : TensorBase();
  const TensorBase w = of_input.defined() ? dense(weight, dtype) : TensorBase();
  const StagedOutput staged[] = {
      {of_input, dtype, format}, {grad_weight, dtype}, {grad_bias, dtype}};

  visit_product_type(dtype, [&]<class T>() {
    T* dx = elements<T>(staged[0].tensor());
    T* dw = elements<T>(staged[1].tensor());
    T* db = elements<T>(staged[2].tensor());
    if (input.numel() == 0 || grad_output.numel() == 0) {
      for (const StagedOutput& gradient : staged) {
        if (gradient.tensor().defined()) fill_with(gradient.tensor(), 0);
      }
    } else if (transposed) {
      if (dx) forward<T>(p, {.output = dx, .input = elements<T>(dy), .weight = elements<T>(w)});
      if (dw)
        backward<T>(p,
                    {.grad_weight = dw, .grad_output = elements<T>(x), .input = elements<T>(dy)});
    } else if (dx || dw) {
      backward<T>(p, {dx, dw, elements<T>(dy), elements<T>(x), elements<T>(w)});
    }
    if (db && grad_output.numel() > 0) {
      sum_channels<T>(db, elements<T>(dy), p.batch, transposed ? inputs_of(p) : outputs_of(p));
    }
  });
  for (const StagedOutput& gradient : staged) gradient.commit();
}

}  // namespace at::cpu
