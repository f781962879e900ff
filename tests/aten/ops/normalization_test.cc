#include <cmath>
#include <vector>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using expectations::slope_of;
using torch::Tensor;

double distance(const Tensor& a, const Tensor& b) {
  return (a.to(torch::kDouble) - b.to(torch::kDouble)).abs().max().item<double>();
}

Tensor train(const Tensor& x, const Tensor& mean = {}, const Tensor& variance = {},
             const Tensor& weight = {}) {
  return torch::batch_norm(x, weight, {}, mean, variance, true, 0.1, 0, false);
}

// Normalizes a vector through each of the kernels' ways of walking memory.
std::vector<Tensor> by_every_path(const Tensor& x) {
  const Tensor columns = torch::stack({x, x}, 1);
  return {torch::layer_norm(x, x.sizes(), {}, {}, 0), train(x.view({-1, 1})).view(-1),
          train(columns).select(1, 1),
          train(columns.view({-1, 2, 2}).transpose(1, 2)).select(1, 1).reshape(-1)};
}

// The values -1.5, -0.5, 0.5 and 1.5 over and over, whose variance is 1.25.
Tensor steps(int64_t repeats) {
  return torch::tensor({-1.5, -0.5, 0.5, 1.5}, torch::kDouble).repeat({repeats});
}

TEST(Normalization, StaysAccurateWhenTheMeanDwarfsTheSpread) {
  // The values are whole numbers, and their mean falls between two floats.
  const Tensor pattern = steps(16);
  for (const Tensor& y : by_every_path((pattern + 9000000.5).to(torch::kFloat))) {
    EXPECT_LT(distance(y, pattern / std::sqrt(1.25)), 1e-6);
  }
  for (const Tensor& y : by_every_path(pattern + 1e15)) {
    EXPECT_LT(distance(y, pattern / std::sqrt(1.25)), 1e-14);
  }
}

TEST(Normalization, GradientsIgnoreALargeMean) {
  const Tensor near = steps(16).to(torch::kFloat).requires_grad_();
  const Tensor far = (steps(16) + 9000000.5).to(torch::kFloat).requires_grad_();
  const Tensor seed = torch::arange(64, torch::kFloat).sin();
  const std::vector<Tensor> expected = by_every_path(near), actual = by_every_path(far);
  for (size_t i = 0; i < actual.size(); ++i) {
    const Tensor slope = slope_of(expected[i] * seed, near, false);
    for (bool create_graph : {false, true}) {
      EXPECT_LT(distance(slope_of(actual[i] * seed, far, create_graph), slope), 1e-6);
    }
  }
}

TEST(Normalization, StaysAccurateOverMillionsOfValues) {
  const Tensor pattern = steps(1'000'000).to(torch::kFloat);
  for (const Tensor& y : by_every_path(pattern * 0.3 + 1)) {
    EXPECT_LT(distance(y, pattern / std::sqrt(1.25)), 2e-6);
  }
}

TEST(Normalization, DoesNotOverflowOnHugeFloats) {
  for (const Tensor& y : by_every_path((steps(4) * 1e30).to(torch::kFloat))) {
    EXPECT_LT(distance(y, steps(4) / std::sqrt(1.25)), 1e-6);
  }
}

TEST(Normalization, GradientsDoNotOverflowOnHugeFloats) {
  const Tensor x = (steps(4) * 1e30).to(torch::kFloat).requires_grad_();
  // This is orthogonal to a constant and to the steps, so it comes back divided by the deviation.
  const Tensor seed = torch::tensor({1.0F, -1.0F, -1.0F, 1.0F}).repeat({4});
  for (const Tensor& y : by_every_path(x)) {
    for (bool create_graph : {false, true}) {
      EXPECT_LT(distance(slope_of(y * seed, x, create_graph) * 1e30, seed / std::sqrt(1.25)), 1e-6);
    }
  }
}

TEST(Normalization, NanSpoilsItsOwnChannelOnly) {
  const Tensor y = train(torch::tensor({{1.0F, 1.0F}, {NAN, 3.0F}}));
  EXPECT_TRUE(std::isnan(y[0][0].item<float>()));
  EXPECT_EQ(y[0][1].item<float>(), -1);
}

TEST(Normalization, HalfInputsTakeFloatParameters) {
  const Tensor x = torch::tensor({{1.0F, 3.0F}, {5.0F, 1.0F}}).to(torch::kBFloat16);
  const Tensor weight = torch::full({2}, 2.0F).requires_grad_();
  for (const Tensor& y : {train(x, {}, {}, weight), torch::layer_norm(x, {2}, weight, {}, 0),
                          torch::group_norm(x, 1, weight, {}, 0)}) {
    EXPECT_EQ(y.scalar_type(), torch::kBFloat16);
    EXPECT_EQ(distance(y, torch::tensor({{-2, 2}, {2, -2}})), 0);
    EXPECT_EQ(distance(torch::autograd::grad({y[0].sum()}, {weight})[0], torch::tensor({-1, 1})),
              0);
  }
}

TEST(Normalization, RefusesMismatchedArguments) {
  const Tensor x = torch::ones({2, 3});
  EXPECT_ERROR(torch::layer_norm(x, {2}), "normalized_shape=[2]");
  EXPECT_ERROR(torch::layer_norm(x, {}), "at least 1-dimensional");
  EXPECT_ERROR(torch::layer_norm(x, {1, 2, 3}), "normalized_shape=[1, 2, 3]");
  EXPECT_ERROR(torch::layer_norm(x, {3}, torch::ones({2})), "should contain 3 elements");
  EXPECT_ERROR(torch::layer_norm(x, {3}, torch::ones({3}, torch::kDouble)),
               "expected scalar type Float");
  EXPECT_ERROR(torch::layer_norm(x.to(torch::kLong), {3}), "not implemented");
  EXPECT_ERROR(torch::group_norm(x, 2), "divisible by num_groups");
  EXPECT_ERROR(torch::group_norm(x, 0), "divisible by num_groups");
  EXPECT_ERROR(train(x[0]), "[N, C, ...]");
  EXPECT_ERROR(torch::batch_norm(x, {}, {}, {}, {}, false, 0.1, 1e-5, false),
               "must be defined in evaluation mode");
}

TEST(BatchNorm, RunningVarianceIsUnbiased) {
  const Tensor mean = torch::zeros({1}), variance = torch::ones({1});
  train(torch::tensor({{1.0F}, {5.0F}}), mean, variance);
  EXPECT_FLOAT_EQ(mean.item<float>(), 0.3F);
  EXPECT_FLOAT_EQ(variance.item<float>(), 0.9F + 0.1F * 8);
}

TEST(BatchNorm, FailedCallsAndEmptyBatchesLeaveTheStatisticsAlone) {
  const Tensor mean = torch::full({2}, 3.0F), variance = torch::full({2}, 4.0F);
  const Tensor x = torch::ones({4, 2});
  EXPECT_ERROR(train(torch::ones({1, 2}), mean, variance), "more than 1 value per channel");
  EXPECT_ERROR(train(x, mean, variance, torch::ones({3})), "weight should contain 2");
  EXPECT_ERROR(train(x, mean, torch::ones({3})), "running_var should contain 2");
  EXPECT_ERROR(train(x, mean, torch::ones({1}).expand({2})), "memory");
  EXPECT_ERROR(train(x, mean, torch::ones({2}).requires_grad_()), "not differentiable");
  EXPECT_ERROR(train(x, mean), "both be given");

  const Tensor weight = torch::ones({2}).requires_grad_();
  train(torch::ones({0, 2, 6}), mean, variance, weight).sum().backward();
  EXPECT_EQ(distance(weight.grad(), torch::zeros({2})), 0);
  EXPECT_EQ(distance(mean, torch::full({2}, 3)), 0);
  EXPECT_EQ(distance(variance, torch::full({2}, 4)), 0);
}

TEST(BatchNorm, UpdatingTheStatisticsIsSeenByGraphsThatSavedThem) {
  const Tensor mean = torch::ones({2}), variance = torch::ones({2});
  const Tensor loss = (torch::ones({2}).requires_grad_() * mean).sum();
  train(torch::ones({4, 2}), mean, variance);
  EXPECT_ERROR(loss.backward(), "modified by an inplace operation");
}

TEST(BatchNorm, EvaluationDifferentiatesWithTheStatisticsItUsed) {
  const Tensor mean = torch::ones({1}), variance = torch::full({1}, 4.0F);
  const Tensor x = torch::tensor({{7.0F}}).requires_grad_();
  const Tensor weight = torch::full({1}, 5.0F).requires_grad_();
  const Tensor y = torch::batch_norm(x, weight, {}, mean, variance, false, 0.1, 0, false);
  train(torch::tensor({{-50.0F}, {90.0F}}), mean, variance);
  y.sum().backward();
  EXPECT_EQ(x.grad().item<float>(), 2.5F);
  EXPECT_EQ(weight.grad().item<float>(), 3);
}

TEST(BatchNorm, ResultsAndGradientsKeepTheInputsFormat) {
  for (auto format : {torch::MemoryFormat::Contiguous, torch::MemoryFormat::ChannelsLast}) {
    const Tensor x = steps(12).view({2, 3, 2, 4}).contiguous(format).requires_grad_();
    const Tensor y = train(x);
    EXPECT_TRUE(y.is_contiguous(format));
    EXPECT_TRUE(torch::autograd::grad({y.sum()}, {x})[0].is_contiguous(format));
    EXPECT_TRUE(torch::group_norm(x, 3).is_contiguous(format));
  }
}

}  // namespace
