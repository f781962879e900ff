#include <cmath>
#include <limits>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr auto kChannelsLast = torch::MemoryFormat::ChannelsLast;

Tensor row(const Doubles& values) {
  return torch::tensor(values, torch::kFloat).view({1, 1, 1, -1});
}

TEST(MaxPool, KeepsNanAndRoutesAnAllNegativeInfinityWindowToItsFirstInput) {
  for (torch::MemoryFormat format : {torch::MemoryFormat::Contiguous, kChannelsLast}) {
    const Tensor x = row({-kInf, -kInf, 2, NAN, -kInf, -kInf, 3, 4})
                         .view({1, 1, 2, 4})
                         .repeat({1, 3, 1, 1})
                         .contiguous(format)
                         .requires_grad_();
    const Tensor y = torch::max_pool2d(x, 2);
    EXPECT_EQ(elements(y)[4], -kInf);
    EXPECT_TRUE(std::isnan(elements(y)[5]));
    y.sum().backward();
    EXPECT_EQ(elements(x.grad()[0][2]), (Doubles{1, 0, 0, 1, 0, 0, 0, 0}));
  }
}

TEST(MaxPool, NeverChoosesPadding) {
  const auto [values, indices] =
      torch::max_pool2d_with_indices(row({-kInf, -kInf, -kInf}), {3, 3}, 1, 1);
  EXPECT_EQ(elements(values), Doubles(3, -kInf));
  EXPECT_EQ(elements(indices), (Doubles{0, 0, 1}));
}

TEST(MaxPool, ComparesLongsExactly) {
  const int64_t big = int64_t{1} << 60;
  EXPECT_EQ(torch::max_pool1d(torch::tensor({big, big + 1}).view({1, 2}), 2).item<int64_t>(),
            big + 1);
}

TEST(MaxPool, RefusesUnsignedLongsWhichItWouldCompareAsSigned) {
  EXPECT_ERROR(torch::max_pool1d(torch::ones({1, 2}, torch::kUInt64), 2), "not implemented");
}

TEST(MaxPool, OverwritingIndicesLeavesTheGradientAlone) {
  const Tensor x = row({1, 5, 7, 2}).requires_grad_();
  auto [values, indices] = torch::max_pool2d_with_indices(x, {1, 2});
  indices.fill_(1000);
  values.sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 1, 1, 0}));
}

TEST(MaxPool, AnInfiniteGradientReachesOnlyTheMaximum) {
  const Tensor x = torch::arange(128, torch::kFloat).view({1, 2, 64}).requires_grad_();
  torch::max_pool2d(x, 2).backward(torch::full({1, 1, 32}, kInf));
  for (int64_t i = 0; i < 128; ++i)
    EXPECT_EQ(elements(x.grad())[i], i > 64 && i % 2 == 1 ? kInf : 0);
}

TEST(Pooling, ResultsAndGradientsKeepTheInputsFormat) {
  using Op = Tensor (*)(const Tensor&);
  const Op ops[] = {
      [](const Tensor& x) { return torch::max_pool2d(x, 2); },
      [](const Tensor& x) { return torch::avg_pool2d(x, 2); },
      [](const Tensor& x) { return torch::adaptive_avg_pool2d(x, {1, 1}); },
      [](const Tensor& x) { return torch::upsample_bilinear2d(x, {5, 9}, false); },
  };
  for (torch::MemoryFormat format : {torch::MemoryFormat::Contiguous, kChannelsLast}) {
    for (Op op : ops) {
      const Tensor x = torch::ones({2, 3, 4, 6}).contiguous(format).requires_grad_();
      const Tensor y = op(x);
      EXPECT_TRUE(y.is_contiguous(format));
      EXPECT_TRUE(torch::autograd::grad({y.sum()}, {x})[0].is_contiguous(format));
    }
  }
}

TEST(Pooling, RefusesWindowsThatMakeNoSense) {
  const Tensor x = torch::ones({1, 1, 4, 4});
  const int64_t huge = std::numeric_limits<int64_t>::max();
  EXPECT_ERROR(torch::max_pool2d(x, 5), "Output size is too small");
  EXPECT_ERROR(torch::max_pool2d(x, 0), "kernel_size must be between");
  EXPECT_ERROR(torch::max_pool2d(x, {}), "single int");
  EXPECT_ERROR(torch::max_pool2d(x, {2, 2, 2}), "single int");
  EXPECT_ERROR(torch::max_pool2d(x, 2, -1), "stride must be between");
  EXPECT_ERROR(torch::max_pool2d(x, 2, 2, 2), "at most half");
  EXPECT_ERROR(torch::max_pool2d(x, huge, huge, huge / 2, huge), "kernel_size must be between");
  EXPECT_ERROR(torch::max_pool2d(x, 2, 1, 1, 5), "only padding") << "both taps are on padding";
  EXPECT_ERROR(torch::max_pool2d(x[0][0], 2), "3D or 4D");
  EXPECT_ERROR(torch::max_pool1d(x, 2), "max_pool1d: expected");
  EXPECT_ERROR(torch::avg_pool2d(x, 2, 2, 0, false, true, 0), "divisor must be not zero");
  EXPECT_ERROR(torch::avg_pool2d(x.to(torch::kLong), 2), "not implemented");
  EXPECT_ERROR(torch::adaptive_avg_pool2d(x, {2, -1}), "not negative");
  EXPECT_ERROR(torch::adaptive_avg_pool2d(x, {huge, huge}), "overflow");
  EXPECT_ERROR(torch::adaptive_avg_pool2d(torch::ones({1, 1, 0, 4}), {1, 1}), "must not be empty");
}

TEST(Pooling, WindowsMayBeFarLargerThanTheInput) {
  const int64_t kernel = int64_t{1} << 30;
  const Tensor x = row({1, 4, 1});
  EXPECT_EQ(elements(torch::max_pool2d(x, {1, kernel}, 1, {0, kernel / 2})), Doubles(4, 4));
  EXPECT_EQ(elements(torch::avg_pool2d(x, {1, kernel}, 1, {0, kernel / 2}, false, false)),
            Doubles(4, 2));
}

TEST(AvgPool, LongWindowsStayAccurate) {
  const Tensor x = torch::full({6'000'000}, 0.3F);
  for (const Tensor& image : {x.view({1, 1, 1, -1}), x.view({1, 1, -1, 1}),
                              x.view({1, 1, -1, 20}).permute({0, 3, 1, 2})}) {
    EXPECT_NEAR(elements(torch::adaptive_avg_pool2d(image, {1, 1}))[0], 0.3, 1e-6);
  }
}

TEST(AvgPool, AnExpandedInputBeyondTheMemoryThrows) {
  const Tensor endless = row({1}).expand({1, 1, 1, int64_t{1} << 60});
  EXPECT_THROW(torch::adaptive_avg_pool2d(endless, {1, 1}), c10::OutOfMemoryError);
}

TEST(AvgPool, DoesNotOverflowWhereTheMeanFits) {
  EXPECT_FLOAT_EQ(torch::avg_pool2d(torch::full({1, 3, 3}, 3e38), 3).item<float>(), 3e38F);
}

TEST(AvgPool, AnInfinityReachesOnlyItsOwnWindows) {
  EXPECT_EQ(
      elements(torch::avg_pool2d(row({1, 3, kInf, 5, 7, 9}), {1, 3}, 1, {0, 1}, false, false)),
      (Doubles{2, kInf, kInf, kInf, 7, 8}));
}

TEST(AvgPool, AnEmptyResultHasAZeroGradient) {
  const Tensor x = row({1, 2}).requires_grad_();
  torch::adaptive_avg_pool2d(x, {0, 2}).sum().backward();
  torch::adaptive_avg_pool2d(x, {0, int64_t{1} << 60}).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 0}));
}

TEST(Upsample, PlacesOutputsByTheirMiddlesOrByTheCorners) {
  const Tensor x = row({0, 12});
  EXPECT_EQ(elements(torch::upsample_nearest2d(x, {1, 5})), (Doubles{0, 0, 0, 12, 12}));
  EXPECT_EQ(elements(torch::upsample_bilinear2d(x, {1, 4}, false)), (Doubles{0, 3, 9, 12}));
  EXPECT_EQ(elements(torch::upsample_bilinear2d(x, {1, 5}, true)), (Doubles{0, 3, 6, 9, 12}));
}

TEST(Upsample, RoundsAndClampsPixels) {
  const Tensor edge = row({0, 0, 255, 255}).to(torch::kByte);
  EXPECT_EQ(elements(torch::upsample_bilinear2d(edge, {1, 8}, false)),
            (Doubles{0, 0, 0, 64, 191, 255, 255, 255}));
  const Doubles cubic = elements(torch::upsample_bicubic2d(edge, {1, 8}, false));
  EXPECT_EQ(cubic[2], 0);
  EXPECT_EQ(cubic[5], 255);
}

TEST(Upsample, StaysInsideTheInputWhateverTheScale) {
  const Tensor x = row({5, 5, 5});
  for (double scale : {1e-320, 1e-9, 1e300, kInf}) {
    EXPECT_EQ(elements(torch::upsample_nearest2d(x, {1, 4}, scale, scale)), Doubles(4, 5));
    EXPECT_NEAR(torch::upsample_bicubic2d(x, {1, 4}, false, scale, scale).mean().item<double>(), 5,
                1e-5);
  }
}

TEST(Upsample, RefusesSizesThatMakeNoSense) {
  const Tensor x = torch::ones({1, 1, 4, 4});
  const auto by = [&](const Doubles& factors) {
    return torch::upsample_nearest2d(x, std::nullopt, torch::ArrayRef<double>(factors));
  };
  EXPECT_ERROR(by({2}), "2 entries");
  EXPECT_ERROR(by({2, 0.1}), "greater than 0");
  EXPECT_ERROR(by({2, NAN}), "no valid size");
  EXPECT_ERROR(by({2, 1e300}), "no valid size");
  EXPECT_ERROR(torch::upsample_nearest2d(x, std::nullopt, std::nullopt), "exactly one");
  EXPECT_ERROR(torch::upsample_nearest2d(x[0], {2, 2}), "4D input");
  EXPECT_ERROR(torch::upsample_bilinear2d(x, {2, 0}, false), "greater than 0");
}

}  // namespace
