// Derivatives of pointwise ops at kinks, singular points and the ends of the range.
#include <cmath>
#include <limits>
#include <vector>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using testing::Each;
using testing::IsNan;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Checks the fused gradient and its differentiable twin.
void expect_slope(const Tensor& y, const Tensor& x, const Doubles& expected) {
  for (bool create_graph : {false, true}) {
    EXPECT_EQ(elements(slope_of(y, x, create_graph)), expected) << "create_graph " << create_graph;
  }
}

TEST(Singularities, KinksFollowPyTorch) {
  const Tensor x = leaf({0}), one = doubles({1});
  const struct {
    const char* name;
    Tensor y;
    double slope, curvature;
  } rows[] = {
      {"abs", x.abs(), 0, 0},
      {"relu", x.relu(), 0, 0},
      {"leaky_relu", torch::leaky_relu(x, 0.25), 0.25, 0},
      {"elu", torch::elu(x, 0.5), 0.5, 0},
      {"threshold", torch::threshold(x, 0, 5), 0, 0},
      {"hardtanh", torch::hardtanh(x, 0, 1), 0, 0},
      {"clamp", x.clamp(0, 1), 0, 0},
      {"clamp_min", x.clamp_min(0), 0, 0},
      {"clamp_max", x.clamp_max(0), 0, 0},
      {"clamp_min_tensor", x.clamp_min(one * 0), 0.5, 0},
      {"atan2", x.atan2(x), 0, 0},
      {"smooth_l1_loss", torch::smooth_l1_loss(x, one), -1, 0},
      {"huber_loss", torch::huber_loss(x, one * -2, torch::Reduction::Mean, 2), 2, 0},
  };
  for (const auto& [name, y, slope, curvature] : rows) {
    SCOPED_TRACE(name);
    expect_slope(y, x, {slope});
    expect_slope(slope_of(y, x), x, {curvature});
  }
}

TEST(Singularities, ClampSharesItsGradientWithTensorBoundsAsPyTorchDoes) {
  const struct {
    double min, max;
    Doubles to_self, to_min, to_max;
  } rows[] = {
      {1, 2, {0, 0.5, 0.5, 0, 1}, {1, 0.5, 0, 0, 0}, {0, 0, 0.5, 1, 0}},
      {1, 1, {0, 1, 0, 0, 1}, {1, 0, 0, 0, 0}, {0, 0, 1, 1, 0}},
      {2, 1, {0, 0, 0, 0, 1}, {0, 0, 0, 0, 0}, {1, 1, 1, 1, 1}},
      {kNaN, 2, {1, 1, 1, 0, 1}, {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}},
      {1, kNaN, {0, 1, 1, 1, 1}, {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}},
  };
  for (const auto& row : rows) {
    SCOPED_TRACE(c10::str(row.min, " to ", row.max));
    const Tensor x = leaf({0, 1, 2, 3, kNaN});
    const Tensor min = leaf(Doubles(5, row.min)), max = leaf(Doubles(5, row.max));
    const Tensor y = x.clamp(min, max);
    expect_slope(y, x, row.to_self);
    expect_slope(y, min, row.to_min);
    expect_slope(y, max, row.to_max);
  }
}

TEST(Singularities, SaturatedActivationsAreStraightLinesToInfinity) {
  for (const auto& [dtype, huge] : {std::pair{torch::kHalf, 0x1p15},
                                    {torch::kFloat, 0x1p50},
                                    {torch::kFloat, 0x1p120},
                                    {torch::kDouble, 0x1p1000}}) {
    const Tensor x = doubles({-kInf, -huge, huge, kInf}).to(dtype).requires_grad_();
    const Doubles ramp = {0, 0, huge, kInf}, step = {0, 0, 1, 1}, flat = {0, 0, 0, 0};
    const struct {
      const char* name;
      Tensor y;
      Doubles values, slopes;
    } rows[] = {
        {"silu", torch::silu(x), ramp, step},
        {"gelu", torch::gelu(x), ramp, step},
        {"gelu tanh", torch::gelu(x, "tanh"), ramp, step},
        {"softplus", torch::softplus(x), ramp, step},
        {"elu", torch::elu(x), {-1, -1, huge, kInf}, step},
        {"log_sigmoid", torch::log_sigmoid(x), {-kInf, -huge, 0, 0}, {1, 1, 0, 0}},
        {"sigmoid", x.sigmoid(), step, flat},
        {"tanh", x.tanh(), {-1, -1, 1, 1}, flat},
        {"erf", x.erf(), {-1, -1, 1, 1}, flat},
    };
    for (const auto& [name, y, values, slopes] : rows) {
      SCOPED_TRACE(c10::str(name, " of ", huge));
      EXPECT_EQ(elements(y), values);
      expect_slope(y, x, slopes);
      expect_slope(slope_of(y, x), x, flat);
      expect_slope(slope_of(slope_of(y, x), x), x, flat);
    }
  }
}

TEST(Singularities, ActivationsKeepNaNInEveryDerivative) {
  const Tensor x = leaf({kNaN});
  for (const Tensor& y : {torch::silu(x), torch::gelu(x), torch::gelu(x, "tanh"), x.erf()}) {
    EXPECT_THAT(elements(y), Each(IsNan()));
    EXPECT_THAT(elements(slope_of(y, x, false)), Each(IsNan()));
    EXPECT_THAT(elements(slope_of(slope_of(y, x), x)), Each(IsNan()));
  }
}

TEST(Singularities, Atan2HasItsSlopeAtEveryScale) {
  for (double size : {0x1p-100, 1.0, 0x1p100}) {
    const Tensor y = doubles({0, size, size, kInf}).to(torch::kFloat).requires_grad_();
    const Tensor x = doubles({size, 0, size, size}).to(torch::kFloat).requires_grad_();
    expect_slope(y.atan2(x), y, {1 / size, 0, 0.5 / size, 0});
    expect_slope(y.atan2(x), x, {0, -1 / size, -0.5 / size, 0});
  }
}

TEST(Singularities, APolynomialWithTensorExponentsHasEveryDerivativeAtZero) {
  for (auto dtype : {torch::kDouble, torch::kByte}) {
    const Tensor x = leaf({0, 0, 0, 0});
    Tensor y = x.pow(torch::arange(4, dtype));
    for (const Doubles& slope : {Doubles{0, 1, 0, 0}, {0, 0, 2, 0}, {0, 0, 0, 6}}) {
      expect_slope(y, x, slope);
      y = slope_of(y, x);
    }
  }
}

TEST(Singularities, MixedDerivativesOfPowAgreeInEitherOrder) {
  // Both are x^(p - 1) (1 + p log(x)).
  const Tensor x = leaf({4, 0, 0}), p = leaf({0, 2, 2.5});
  expect_slope(slope_of(x.pow(p), x), p, {0.25, 0, 0});
  expect_slope(slope_of(x.pow(p), p), x, {0.25, 0, 0});
}

TEST(Singularities, RemaindersCountTheDivisorsThatTheyTookAway) {
  // The double nearest 0.1 is slightly more than a tenth.
  const Tensor divisor = leaf({0.1});
  expect_slope(doubles({1}).fmod(divisor), divisor, {-9});
  expect_slope(doubles({1}).remainder(divisor), divisor, {-9});
}

TEST(Singularities, NarrowOperandsDoNotNarrowTheGradient) {
  const Tensor x = leaf({1}), three = longs({3}).to(torch::kByte);
  expect_slope(torch::lerp(three + 2, three, x), x, {-2});
  expect_slope(torch::lerp(x, x.detach(), three), x, {-2});
  expect_slope(x.atan2(three > 0), x, {0.5});
  expect_slope((three > 0).atan2(x), x, {-0.5});
  const Tensor half = torch::full({1}, 256, torch::kHalf).requires_grad_();
  expect_slope(half.atan(), half, {0x1p-16});
}

}  // namespace
}  // namespace expectations
