#include <cmath>
#include <cstdint>
#include <limits>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using torch::conv2d;
using torch::ones;
using torch::autograd::grad;

constexpr auto kChannelsLast = torch::MemoryFormat::ChannelsLast;
// A literal 0 would also convert to the name of a padding.
constexpr int64_t kUnpadded = 0;

TEST(Convolution, DoesNotFlipTheKernel) {
  const Tensor x = doubles({1, 2, 3}).view({1, 3}), weight = doubles({1, 10}).view({1, 1, 2});
  EXPECT_THAT(elements(torch::conv1d(x, weight)), ElementsAre(21, 32));
  EXPECT_THAT(elements(torch::conv1d(x, weight, {}, 1, "same")), ElementsAre(21, 32, 3));
  EXPECT_THAT(elements(torch::conv_transpose1d(x, weight, {}, 2)),
              ElementsAre(1, 10, 2, 20, 3, 30));
}

TEST(Convolution, OutputPaddingMayExceedTheStrideUnderDilation) {
  const Tensor x = leaf({1, 2}), weight = leaf({1, 10});
  const Tensor y =
      torch::conv_transpose1d(x.view({1, 2}), weight.view({1, 1, 2}), {}, 1, kUnpadded, 2, 1, 3);
  EXPECT_THAT(elements(y), ElementsAre(1, 2, 0, 10, 20, 0, 0));
  const auto slopes = grad({y}, {x, weight}, {counting({1, 7})});
  EXPECT_THAT(elements(slopes[0]), ElementsAre(30, 41));
  EXPECT_THAT(elements(slopes[1]), ElementsAre(2, 11));
}

TEST(Convolution, ResultIsChannelsLastOnlyIfAnOperandIs) {
  const Tensor x = ones({2, 3, 5, 5}), weight = ones({4, 3, 3, 3});
  EXPECT_TRUE(conv2d(x, weight).is_contiguous());
  EXPECT_TRUE(conv2d(x.contiguous(kChannelsLast), weight).is_contiguous(kChannelsLast));
  const Tensor permuted = weight.contiguous(kChannelsLast).requires_grad_();
  const Tensor y = conv2d(x, permuted);
  EXPECT_TRUE(y.is_contiguous(kChannelsLast));
  EXPECT_TRUE(grad({y.sum()}, {permuted})[0].is_contiguous(kChannelsLast));
}

TEST(Convolution, InfinityReachesOnlyTheWindowsThatHoldIt) {
  // Large enough for Winograd's algorithm, which by itself would fill whole tiles with NaN.
  const Tensor spike = ones({8, 16, 16, 16});
  spike[3][2][5][5].fill_(INFINITY);
  const Tensor x = spike.clone().requires_grad_(), weight = ones({16, 16, 3, 3});
  const Tensor y = conv2d(x, weight, {}, 1, 1);
  for (const Tensor& result : {y, grad({y}, {x}, {spike})[0]}) {
    EXPECT_EQ((result == INFINITY).sum().item<int64_t>(), 16 * 9);
    EXPECT_FALSE(result.isnan().any().item<bool>());
  }
}

TEST(Convolution, WeightAndBiasGradientsStayAccurateOverManyPositions) {
  const Tensor weight = ones({1, 1, 1, 1}).requires_grad_(), bias = ones({1}).requires_grad_();
  const Tensor y = conv2d(ones({10, 1, 1000, 1000}), weight, bias);
  for (const Tensor& slope : grad({y}, {weight, bias}, {torch::full_like(y, 0.1)})) {
    EXPECT_NEAR(slope.item<double>(), 1e6, 10);
  }
}

TEST(Convolution, NoInputChannelsLeaveTheBias) {
  const Tensor bias = leaf({1, 2});
  const Tensor y = conv2d(counting({1, 0, 3, 4}), counting({2, 0, 3, 3}), bias);
  EXPECT_THAT(elements(y), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(elements(grad({y.sum()}, {bias})[0]), Each(2));
}

TEST(Convolution, HugeOptionsWorkOrThrow) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  const Tensor x = ones({1, 1, 4, 4}), weight = ones({1, 1, 2, 2});
  EXPECT_THAT(elements(conv2d(x, weight, {}, kHuge)), ElementsAre(4));
  EXPECT_THAT(elements(conv2d(x, ones({1, 1, 1, 1}), {}, 1, kUnpadded, kHuge)), Each(1));
  EXPECT_ERROR(conv2d(x, weight, {}, 1, kHuge), "overflow");
  EXPECT_ERROR(conv2d(x, weight, {}, 1, kUnpadded, kHuge), "overflow");
  EXPECT_ERROR(torch::conv_transpose2d(x, weight, {}, kHuge), "overflow");
}

TEST(Convolution, ErrorsNameTheArgument) {
  const Tensor x = ones({1, 3, 4, 4}), weight = ones({3, 3, 3, 3});
  EXPECT_ERROR(conv2d(ones({1, 2, 4, 4}), weight),
               "to have 3 channels, but got 2 channels instead");
  EXPECT_ERROR(conv2d(ones({4, 4}), weight),
               "Expected 3D (unbatched) or 4D (batched) input to conv2d");
  EXPECT_ERROR(conv2d(x, ones({3, 3, 3})), "weight should have 4 dimensions");
  EXPECT_ERROR(conv2d(ones({1, 3, 2, 2}), weight),
               "Kernel size can't be greater than actual input size");
  EXPECT_ERROR(conv2d(x, weight, ones({2})), "expected bias to be 1-dimensional with 3 elements");
  EXPECT_ERROR(conv2d(x, weight.to(torch::kDouble)), "Input type (Float) and weight type (Double)");
  EXPECT_ERROR(conv2d(x, weight, {}, 0), "non-positive stride");
  EXPECT_ERROR(conv2d(x, weight, {}, {1, 1, 1}), "a list of 2 values");
  EXPECT_ERROR(conv2d(x, weight, {}, 1, -1), "negative padding");
  EXPECT_ERROR(conv2d(x, weight, {}, 1, kUnpadded, 0), "dilation should be greater than zero");
  EXPECT_ERROR(conv2d(x, weight, {}, 1, kUnpadded, 1, 0), "non-positive groups");
  EXPECT_ERROR(conv2d(x, weight, {}, 1, kUnpadded, 1, 2), "divisible by 2");
  EXPECT_ERROR(conv2d(x, weight, {}, 2, "same"), "not supported for strided convolutions");
  EXPECT_ERROR(conv2d(x, weight, {}, 1, "full"), "Invalid padding string: 'full'");
  EXPECT_ERROR(torch::conv_transpose2d(x, weight, {}, 1, kUnpadded, 1),
               "output padding must be smaller");
  EXPECT_ERROR(torch::conv_transpose2d(x, weight, {}, 1, 3), "Output size is too small");
  EXPECT_ERROR(torch::convolution(x, weight, {}, 1, kUnpadded, 1, false, 1, 1),
               "only to a transposed");
}

TEST(BFloat16, ConvolutionsRoundOnlyTheirResults) {
  const auto results = [](torch::Dtype dtype, torch::MemoryFormat format, int64_t stride,
                          int64_t groups) {
    torch::manual_seed(0);
    const auto whole = [&](torch::IntArrayRef sizes) {
      return torch::randint(-3, 4, sizes, torch::kLong).to(dtype);
    };
    const Tensor x = whole({3, 34, 21, 19}).contiguous(format).requires_grad_();
    const Tensor weight = whole({68, 34 / groups, 3, 3}).requires_grad_();
    const Tensor y = torch::conv2d(x, weight, whole({68}), stride, 1, 1, groups);
    y.backward(whole(y.sizes()));
    return torch::cat({y.flatten(), x.grad().flatten(), weight.grad().flatten()});
  };
  for (const auto format : {torch::MemoryFormat::Contiguous, torch::MemoryFormat::ChannelsLast}) {
    for (const auto& [stride, groups] : {std::pair(1, 1), {2, 1}, {1, 2}, {1, 34}}) {
      const Tensor exact = results(torch::kDouble, format, stride, groups);
      EXPECT_TRUE(
          results(torch::kBFloat16, format, stride, groups).equal(exact.to(torch::kBFloat16)));
    }
  }
}

}  // namespace
}  // namespace expectations
