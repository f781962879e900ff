#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <thread>
#include <vector>

#include "taper/aten/cpu/convolution/depthwise.h"
#include "taper/aten/cpu/convolution/im2col.h"
#include "taper/aten/cpu/convolution/onednn.h"
#include "taper/aten/cpu/convolution/winograd.h"
#include "taper/tests/aten/cpu/instruction_sets.h"

namespace at::cpu {
namespace {

std::vector<float> noise(int64_t count, uint32_t seed) {
  std::vector<float> values(count);
  for (float& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<float>(seed >> 8) / (1 << 23) - 1;
  }
  return values;
}

Extents coordinates(int64_t index, const Extents& extents) {
  return {index / extents[2] / extents[1], index / extents[2] % extents[1], index % extents[2]};
}

ConvProblem with_output_sizes(ConvProblem p) {
  for (int dim = 0; dim < 3; ++dim) {
    const int64_t window = (p.kernel[dim] - 1) * p.dilation[dim] + 1;
    p.output[dim] = (p.input[dim] + 2 * p.padding[dim] - window) / p.stride[dim] + 1;
  }
  return p;
}

/// The largest error, over the root mean square of `exact`.
double relative_error(const std::vector<float>& got, const std::vector<double>& exact) {
  double largest = 0, squares = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isnan(got[i])) return INFINITY;
    largest = std::max(largest, std::abs(got[i] - exact[i]));
    squares += exact[i] * exact[i];
  }
  return largest / std::sqrt(squares / static_cast<double>(exact.size()));
}

/// Random operands for a problem, and its results from the definition, in double.
class Reference {
 public:
  explicit Reference(const ConvProblem& problem) : p_(with_output_sizes(problem)) {
    for (int64_t position = 0; position < volume(p_.output); ++position) {
      for (int64_t tap = 0; tap < volume(p_.kernel); ++tap) add_terms(position, tap);
    }
  }

  /// `forward` and `backward` return whether they did the work.
  template <class Forward, class Backward>
  void expect_agreement(Forward forward, Backward backward) const {
    constexpr double kTolerance = 2e-5;
    std::vector<float> y(y_.size(), NAN);
    ASSERT_TRUE(forward(p_, ConvForward<float>{y.data(), x_.data(), w_.data(), b_.data()}));
    EXPECT_LT(relative_error(y, y_), kTolerance);

    std::vector<float> dx(x_.size(), NAN), dw(w_.size(), NAN), dx_alone = dx, dw_alone = dw;
    using Operands = ConvBackward<float>;
    ASSERT_TRUE(backward(p_, Operands{dx.data(), dw.data(), dy_.data(), x_.data(), w_.data()}));
    ASSERT_TRUE(backward(p_, Operands{dx_alone.data(), nullptr, dy_.data(), nullptr, w_.data()}));
    ASSERT_TRUE(backward(p_, Operands{nullptr, dw_alone.data(), dy_.data(), x_.data(), nullptr}));
    EXPECT_LT(relative_error(dx, dx_), kTolerance);
    EXPECT_LT(relative_error(dw, dw_), kTolerance);
    EXPECT_TRUE(dx_alone == dx && dw_alone == dw);
  }

 private:
  int64_t index(const Images& images, int64_t image, int64_t channel, int64_t pixel) const {
    return p_.channels_last ? (image * images.pixels + pixel) * images.channels + channel
                            : (image * images.channels + channel) * images.pixels + pixel;
  }

  void add_terms(int64_t position, int64_t tap) {
    int64_t source = 0;
    bool inside = true;
    for (int dim = 0; dim < 3; ++dim) {
      const int64_t at = coordinates(position, p_.output)[dim] * p_.stride[dim] +
                         coordinates(tap, p_.kernel)[dim] * p_.dilation[dim] - p_.padding[dim];
      inside = inside && at >= 0 && at < p_.input[dim];
      source = source * p_.input[dim] + at;
    }
    const int64_t depth = p_.in_channels / p_.groups, filters = p_.out_channels / p_.groups;
    const Images inputs = inputs_of(p_), outputs = outputs_of(p_);
    for (int64_t image = 0; image < p_.batch; ++image) {
      for (int64_t filter = 0; filter < p_.out_channels; ++filter) {
        const int64_t o = index(outputs, image, filter, position);
        if (tap == 0) y_[o] += b_[filter];
        for (int64_t channel = 0; inside && channel < depth; ++channel) {
          const int64_t i = index(inputs, image, filter / filters * depth + channel, source);
          const int64_t k = (filter * depth + channel) * volume(p_.kernel) + tap;
          y_[o] += double{x_[i]} * w_[k];
          dx_[i] += double{dy_[o]} * w_[k];
          dw_[k] += double{dy_[o]} * x_[i];
        }
      }
    }
  }

  ConvProblem p_;
  std::vector<float> x_ = noise(p_.batch * p_.in_channels * volume(p_.input), 1);
  std::vector<float> w_ = noise(p_.out_channels * p_.patch_size(), 2);
  std::vector<float> b_ = noise(p_.out_channels, 3);
  std::vector<float> dy_ = noise(p_.batch * p_.out_channels * volume(p_.output), 4);
  std::vector<double> y_ = std::vector<double>(dy_.size());
  std::vector<double> dx_ = std::vector<double>(x_.size());
  std::vector<double> dw_ = std::vector<double>(w_.size());
};

ConvProblem planar(int64_t batch, int64_t in, int64_t out, int64_t height, int64_t width,
                   int64_t padding) {
  return {.batch = batch,
          .in_channels = in,
          .out_channels = out,
          .input = {1, height, width},
          .kernel = {1, 3, 3},
          .padding = {0, padding, padding}};
}

template <class Check>
void in_both_layouts(std::vector<ConvProblem> problems, Check check) {
  for (size_t i = 0; i < problems.size(); ++i) {
    for (bool channels_last : {false, true}) {
      SCOPED_TRACE(testing::Message()
                   << "problem " << i << (channels_last ? ", channels-last" : ""));
      problems[i].channels_last = channels_last;
      check(Reference(problems[i]));
    }
  }
}

bool im2col_forward(const ConvProblem& p, const ConvForward<float>& operands) {
  im2col::forward(p, operands);
  return true;
}

bool im2col_backward(const ConvProblem& p, const ConvBackward<float>& operands) {
  im2col::backward(p, operands);
  return true;
}

TEST(ConvolutionAlgorithms, Im2colAgreesWithTheDefinition) {
  const std::vector<ConvProblem> problems = {
      planar(19, 1, 32, 28, 28, 1),  // Uneven chunks of the batch.
      planar(2, 40, 3, 23, 21, 0),   // Several boxes of lines.
      planar(1, 40, 2, 3, 401, 4),   // Lines longer than a box, and windows wholly in the padding.
      {.batch = 3,
       .groups = 2,
       .in_channels = 4,
       .out_channels = 6,
       .input = {5, 6, 41},
       .kernel = {2, 3, 4},
       .stride = {2, 1, 3},
       .dilation = {2, 1, 2},
       .padding = {1, 0, 5}},
      // A stride that skips input, and one wider than the input.
      {.batch = 2,
       .in_channels = 3,
       .input = {1, 9, 2},
       .kernel = {1, 2, 1},
       .stride = {1, 4, 3},
       .padding = {0, 0, 3}},
  };
  in_both_layouts(problems, [](const Reference& reference) {
    for_each_instruction_set([&] { reference.expect_agreement(im2col_forward, im2col_backward); });
  });
}

TEST(ConvolutionAlgorithms, WinogradAgreesWithTheDefinition) {
  const std::vector<ConvProblem> problems = {
      planar(23, 16, 32, 8, 8, 1),   // Several images to a group, and a short last group.
      planar(5, 17, 19, 31, 34, 0),  // Several blocks to an image, with partial tiles and vectors.
      planar(4, 33, 16, 3, 5, 4),    // Tiles wholly in the padding.
  };
  in_both_layouts(problems, [](const Reference& reference) {
    for_each_instruction_set(
        [&] { reference.expect_agreement(winograd::forward, winograd::backward); });
  });
}

TEST(ConvolutionAlgorithms, DepthwiseAgreesWithTheDefinition) {
  std::vector<ConvProblem> problems = {
      planar(9, 19, 19, 17, 20, 1),  // Uneven chunks, a partial vector, and more than one run.
      planar(2, 260, 260, 2, 3, 3),  // One chunk, and windows wholly in the padding.
      {.batch = 2,
       .in_channels = 8,
       .out_channels = 8,
       .input = {5, 6, 12},
       .kernel = {2, 3, 4},
       .stride = {2, 1, 3},
       .dilation = {2, 1, 2},
       .padding = {1, 0, 2}},
  };
  for (ConvProblem& problem : problems) problem.groups = problem.in_channels;
  in_both_layouts(problems, [](const Reference& reference) {
    for_each_instruction_set([&] {
      reference.expect_agreement(im2col_forward, [](const ConvProblem& p, auto operands) {
        if (operands.grad_weight) depthwise::weight_gradient(p, operands);
        operands.grad_weight = nullptr;
        return im2col_backward(p, operands);
      });
    });
  });
}

bool onednn_forward(const ConvProblem& p, const ConvForward<float>& operands) {
  return onednn::forward(p, operands);
}

/// oneDNN gives only the input's gradient.
bool onednn_backward(const ConvProblem& p, ConvBackward<float> operands) {
  if (operands.grad_input && !onednn::input_gradient(p, operands)) return false;
  operands.grad_input = nullptr;
  return im2col_backward(p, operands);
}

/// The library has no oneDNN under `--config=no_onednn`.
bool has_onednn() {
  const ConvProblem p = with_output_sizes(planar(1, 16, 16, 3, 3, 0));
  std::vector<float> output(16), values(16 * p.patch_size());
  return onednn::forward(p, {output.data(), values.data(), values.data()});
}

TEST(ConvolutionAlgorithms, OneDnnAgreesWithTheDefinition) {
  if (!has_onednn()) GTEST_SKIP() << "no oneDNN";
  ConvProblem strided = planar(3, 16, 32, 10, 11, 1), depthwise = planar(3, 32, 32, 9, 7, 1);
  strided.stride = {1, 2, 2};
  depthwise.groups = 32;
  const ConvProblem solid = {.batch = 2,
                             .groups = 2,
                             .in_channels = 32,
                             .out_channels = 32,
                             .input = {4, 5, 6},
                             .kernel = {2, 3, 1},
                             .padding = {1, 1, 0}};
  in_both_layouts({strided, depthwise, solid}, [](const Reference& reference) {
    reference.expect_agreement(onednn_forward, onednn_backward);
  });
}

TEST(ConvolutionAlgorithms, ThreadsShareOneDnnPrimitives) {
  if (!has_onednn()) GTEST_SKIP() << "no oneDNN";
  const Reference reference(planar(2, 16, 16, 9, 9, 1));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 5; ++i) reference.expect_agreement(onednn_forward, onednn_backward);
    });
  }
}

}  // namespace
}  // namespace at::cpu
