#include <cmath>
#include <limits>
#include <vector>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsNan;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr int64_t kLowest = std::numeric_limits<int64_t>::lowest();

Longs exact_elements(const Tensor& tensor) {
  return {tensor.data_ptr<int64_t>(), tensor.data_ptr<int64_t>() + tensor.numel()};
}

TEST(Pointwise, OperatorsTakeANumberOnEitherSide) {
  const Tensor x = longs({2, 5});
  EXPECT_THAT(elements(1 + x * 2 - 3), ElementsAre(2, 8));
  EXPECT_THAT(elements(1.5 - x), ElementsAre(-0.5, -3.5));
  EXPECT_THAT(elements(10 / x), ElementsAre(5, 2));
  EXPECT_THAT(elements(-7 % x), ElementsAre(1, 3));
  EXPECT_THAT(elements((6 & x) | (x ^ 1)), ElementsAre(3, 4));
  EXPECT_THAT(elements(2 < x), ElementsAre(0, 1));
  EXPECT_THAT(elements(2 <= x), ElementsAre(1, 1));
  EXPECT_THAT(elements(5 > x), ElementsAre(1, 0));
  EXPECT_THAT(elements(2 >= x), ElementsAre(1, 0));
  EXPECT_THAT(elements((2 == x) != (x != 5)), ElementsAre(0, 0));
}

TEST(Pointwise, MixedDtypesAndStridesAreRightAcrossTiles) {
  const int64_t n = 1300;
  const Tensor ints = torch::arange(2 * n, torch::kInt).slice(0, 0, 2 * n, 2);
  const Tensor column = torch::tensor({1.0, -1.0}, torch::kHalf).view({2, 1});
  Tensor out = torch::zeros({2, 3 * n}, torch::kDouble).slice(1, 0, 3 * n, 3);
  torch::addcmul_out(out, torch::ones({n}), ints, column, 0.5);
  const std::vector<double> got = elements(out);
  for (int64_t i = 0; i < n; ++i) {
    ASSERT_EQ(got[i], 1 + i);
    ASSERT_EQ(got[n + i], 1 - i);
  }
}

TEST(Pointwise, ShortRowsBroadcastAlongEitherDimension) {
  const int64_t blocks = 2, rows = 700;
  for (int64_t width : {2, 3, 16, 17}) {
    // The gaps keep rows and blocks from merging.
    const Tensor padded = torch::zeros({blocks, rows + 1, width + 1}, torch::kDouble);
    Tensor out = padded.narrow(1, 0, rows).narrow(2, 0, width);
    torch::addcmul_out(out, counting({blocks, 1, width}).to(torch::kInt),
                       counting({rows, 1}).to(torch::kFloat),
                       counting({rows, width}).to(torch::kLong) % 5);
    Doubles expected(padded.numel(), 0);
    for (int64_t i = 0; i < out.numel(); ++i) {
      const int64_t block = i / (rows * width), row = i / width % rows, column = i % width;
      expected[(block * (rows + 1) + row) * (width + 1) + column] =
          static_cast<double>(block * width + column + row * ((row * width + column) % 5));
    }
    ASSERT_EQ(elements(padded), expected) << width;
  }
}

TEST(Pointwise, EveryTailLengthLeavesItsNeighboursAlone) {
  for (auto dtype : {torch::kFloat, torch::kDouble, torch::kLong, torch::kBool}) {
    for (int64_t n = 1; n <= 130; ++n) {
      const Tensor buffer = torch::zeros({n + 2}, dtype);
      buffer.narrow(0, 1, n).add_(true);
      std::vector<double> expected(n + 2, 1);
      expected.front() = expected.back() = 0;
      ASSERT_EQ(elements(buffer), expected) << dtype;
    }
  }
}

TEST(Pointwise, NarrowResultsWrapBeforeTheyReachAWiderDestination) {
  const Tensor bytes = longs({200, 3}).to(torch::kByte);
  Tensor out = torch::empty({2}, torch::kLong);
  EXPECT_THAT(elements(torch::add_out(out, bytes, bytes)), ElementsAre(144, 6));
}

TEST(Pointwise, LongsKeepAllTheirBits) {
  const int64_t odd = (int64_t{1} << 55) + 1;
  EXPECT_THAT(exact_elements(longs({2}) + odd), ElementsAre(odd + 2));
  EXPECT_THAT(exact_elements(longs({3, -1}).pow(39)), ElementsAre(4052555153018976267, -1));
  EXPECT_THAT(elements(longs({odd, odd - 1}) == odd), ElementsAre(1, 0));
}

TEST(Pointwise, BoolResultsAreZeroOrOne) {
  const Tensor flags = longs({1, 0}).to(torch::kBool);
  const auto bytes_of = [](const Tensor& t) {
    const auto* first = static_cast<const uint8_t*>(t.data_ptr());
    return std::vector<uint8_t>(first, first + t.numel());
  };
  EXPECT_THAT(bytes_of(flags + flags), ElementsAre(1, 0));
  EXPECT_THAT(bytes_of(~flags), ElementsAre(0, 1));
}

TEST(Pointwise, IntegerDivisionFollowsEachRoundingRule) {
  const Tensor a = longs({-7, 7, -7, 7}), b = longs({2, 2, -2, -2});
  EXPECT_THAT(elements(a.div(b, "floor")), ElementsAre(-4, 3, 3, -4));
  EXPECT_THAT(elements(a.div(b, "trunc")), ElementsAre(-3, 3, 3, -3));
  EXPECT_THAT(elements(a.remainder(b)), ElementsAre(1, 1, -1, -1));
  EXPECT_THAT(elements(a.fmod(b)), ElementsAre(-1, 1, -1, 1));
  EXPECT_ERROR(a.div(b, "up"), "rounding_mode");
}

TEST(Pointwise, IntegerDivisionByZeroThrowsAndWritesNothing) {
  const Tensor a = longs({-7, 9}), b = longs({2, 0});
  EXPECT_ERROR(a.div_(b, "floor"), "ZeroDivisionError");
  EXPECT_THROW(a.div_(b, "trunc"), c10::Error);
  EXPECT_THROW(a.remainder_(b), c10::Error);
  EXPECT_THROW(a.fmod_(0), c10::Error);
  EXPECT_THAT(elements(a), ElementsAre(-7, 9));
  EXPECT_THAT(elements(a / b), ElementsAre(-3.5, kInf));
}

TEST(Pointwise, TheLowestIntegerOverMinusOneWraps) {
  const Tensor lowest = longs({kLowest});
  EXPECT_THAT(exact_elements(lowest.div(-1, "trunc")), ElementsAre(kLowest));
  EXPECT_THAT(exact_elements(lowest.floor_divide(-1)), ElementsAre(kLowest));
  EXPECT_THAT(elements(lowest % -1), ElementsAre(0));
}

TEST(Pointwise, FloorDivisionAgreesWithTheRemainder) {
  // The double nearest 0.1 is slightly more than a tenth.
  EXPECT_THAT(elements(doubles({1, -1}).floor_divide(0.1)), ElementsAre(9, -10));
  EXPECT_THAT(elements(doubles({1, -1}).floor_divide(kInf)), ElementsAre(0, -1));
  EXPECT_THAT(elements(doubles({1, 0}).floor_divide(0)), ElementsAre(kInf, IsNan()));
}

TEST(Pointwise, ComparisonWithAnOutOfRangeNumberIsTrueToItsValue) {
  const Tensor pixels = longs({44, 200}).to(torch::kByte);
  EXPECT_THAT(elements(pixels > -5), ElementsAre(1, 1));
  EXPECT_THAT(elements(pixels < 300), ElementsAre(1, 1));
  EXPECT_THAT(elements(pixels == 300), ElementsAre(0, 0));
}

TEST(Pointwise, AHalfEqualsTheNumberItWasRoundedFrom) {
  for (auto dtype : {torch::kHalf, torch::kBFloat16, torch::kFloat}) {
    EXPECT_THAT(elements(doubles({0.1, 0.2}).to(dtype) == 0.1), ElementsAre(1, 0)) << dtype;
  }
}

TEST(Pointwise, BoundsKeepNaN) {
  const Tensor x = doubles({kNaN, -3, 3});
  EXPECT_THAT(elements(x.relu()), ElementsAre(IsNan(), 0, 3));
  EXPECT_THAT(elements(x.clamp(-1, 1)), ElementsAre(IsNan(), -1, 1));
  EXPECT_THAT(elements(x.clamp_max(kNaN)), testing::Each(IsNan()));
  EXPECT_THAT(elements(torch::max(doubles({0, kNaN, 0}), x)), ElementsAre(IsNan(), IsNan(), 3));
}

TEST(Pointwise, ClampRefusesOnlyBoundsThatNoValueCanMeet) {
  const Tensor pixels = longs({3, 200}).to(torch::kByte);
  EXPECT_THAT(elements(pixels.clamp(-5, 300)), ElementsAre(3, 200));
  EXPECT_ERROR(pixels.clamp_min(300), "without overflow");
  EXPECT_ERROR(pixels.clamp(-9, -5), "without overflow");
  const Tensor halves = pixels.to(torch::kHalf);
  EXPECT_THAT(elements(halves.clamp(-1e9, 1e9)), ElementsAre(3, 200));
  EXPECT_ERROR(halves.clamp_min(1e9), "without overflow");
  EXPECT_ERROR(pixels.clamp(), "At least one of");
}

TEST(Pointwise, TiesShareTheGradient) {
  const Tensor a = leaf({1, 2, 3}), b = leaf({2, 2, 2});
  torch::maximum(a, b).sum().backward();
  EXPECT_THAT(elements(a.grad()), ElementsAre(0, 0.5, 1));
  EXPECT_THAT(elements(b.grad()), ElementsAre(1, 0.5, 0));
}

TEST(Pointwise, WhereKeepsTheSideNotTakenOutOfValuesAndGradients) {
  const Tensor a = leaf({1, kNaN}), b = leaf({kInf, 4});
  const Tensor picked = torch::where(longs({1, 0}) == 1, a, b);
  EXPECT_THAT(elements(picked), ElementsAre(1, 4));
  picked.backward(doubles({kInf, kNaN}));
  EXPECT_THAT(elements(a.grad()), ElementsAre(kInf, 0));
  EXPECT_THAT(elements(b.grad()), ElementsAre(0, IsNan()));
}

TEST(Pointwise, PowHasFiniteDerivativesAtZero) {
  for (int power : {0, 1, 2, 3}) {
    const Tensor x = leaf({0});
    const Tensor y = x.pow(power);
    const Tensor fused = torch::autograd::grad({y.sum()}, {x}, {}, true)[0];
    const Tensor slope = torch::autograd::grad({y.sum()}, {x}, {}, true, true)[0];
    EXPECT_THAT(elements(fused), ElementsAre(power == 1));
    (slope + x).sum().backward();
    EXPECT_THAT(elements(x.grad()), ElementsAre(power == 2 ? 3 : 1));
  }
  const Tensor base = leaf({0, 0, 3}), exponent = leaf({0, 2.5, 2});
  base.pow(exponent).sum().backward();
  EXPECT_THAT(elements(base.grad()), ElementsAre(0, 0, 6));
  EXPECT_THAT(elements(exponent.grad()), ElementsAre(0, 0, DoubleNear(9 * std::log(3.0), 1e-14)));
}

TEST(Pointwise, LerpIsExactAtBothEnds) {
  const Tensor start = doubles({1e20}), end = doubles({0.1});
  EXPECT_THAT(elements(start.lerp(end, 0)), ElementsAre(1e20));
  EXPECT_THAT(elements(start.lerp(end, 1)), ElementsAre(0.1));
}

TEST(Pointwise, ActivationsSurviveHugeInputs) {
  const Tensor x = torch::tensor({-1e4, 1e4}, torch::kFloat).requires_grad_();
  EXPECT_THAT(elements(x.sigmoid()), ElementsAre(0, 1));
  EXPECT_THAT(elements(torch::log_sigmoid(x)), ElementsAre(-1e4, 0));
  for (const Tensor& y : {torch::softplus(x, 1, kInf), torch::silu(x), torch::gelu(x),
                          torch::gelu(x, "tanh"), torch::elu(x) + (x < 0)}) {
    EXPECT_THAT(elements(y), ElementsAre(0, 1e4));
    const Tensor slope = torch::autograd::grad({y.sum()}, {x}, {}, true, true)[0];
    EXPECT_THAT(elements(slope), ElementsAre(0, 1));
    EXPECT_THAT(elements(torch::autograd::grad({slope.sum()}, {x})[0]), ElementsAre(0, 0));
  }
}

TEST(Pointwise, IscloseTreatsInfinitiesAndNaNExactly) {
  const Tensor a = doubles({kInf, kInf, 1, kNaN}), b = doubles({kInf, -kInf, kInf, kNaN});
  EXPECT_THAT(elements(a.isclose(b)), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(elements(a.isclose(b, 1e-5, 1e-8, true)), ElementsAre(1, 0, 0, 1));
}

TEST(Pointwise, RefusesArgumentsItCannotHonour) {
  const Tensor ints = longs({1, 2}), reals = doubles({1, 2}), flags = ints == 1;
  EXPECT_ERROR(ints.add(ints, 0.5), "must not be a floating point");
  EXPECT_ERROR(ints.pow(-1), "negative integer powers");
  EXPECT_ERROR(reals.to(torch::kHalf).masked_fill(flags, -1e9), "without overflow");
  EXPECT_ERROR(ints.masked_fill(flags, kNaN), "without overflow");
  EXPECT_ERROR(torch::where(flags, 1e300, 0), "without overflow");
  EXPECT_ERROR(torch::threshold(ints, -0.5, 7), "must be whole");
  EXPECT_ERROR(reals.masked_fill(flags, reals), "0-dimensional");
  EXPECT_ERROR(torch::gelu(reals, "fast"), "none or tanh");
  EXPECT_ERROR(reals.isclose(ints), "did not match");
  EXPECT_ERROR(reals.isclose(reals, -1), "rtol");
  EXPECT_THROW(torch::where(ints, reals, reals), c10::Error);
  EXPECT_THROW(reals & reals, c10::Error);
  EXPECT_THROW(flags - flags, c10::Error);
  EXPECT_THROW(torch::silu(ints), c10::Error);
}

TEST(Pointwise, ComparingWithANumberThatTheDtypeWouldLoseGivesTheTrueAnswer) {
  const Tensor halves = doubles({0, 0.1, INFINITY}).to(torch::kHalf);
  EXPECT_EQ(elements(halves < 1e-9), (Doubles{1, 0, 0}));
  EXPECT_EQ(elements(halves > 1e6), (Doubles{0, 0, 1}));
  EXPECT_EQ(elements(halves == 0.1), (Doubles{0, 1, 0}));
  EXPECT_EQ(elements(halves.to(torch::kFloat) == 1e300), (Doubles{0, 0, 0}));
}

TEST(Pointwise, CreateGraphPutsAKinkWhereTheFusedGradientDoes) {
  for (const auto dtype : {torch::kFloat, torch::kHalf}) {
    const Tensor x = torch::full({}, 0.1, dtype).requires_grad_();
    for (const Tensor& y : {x.clamp_min(0.1), x.clamp_max(0.1), torch::threshold(x, 0.1, 0)}) {
      EXPECT_EQ(elements(torch::autograd::grad({y}, {x}, {}, true, /*create_graph=*/true)[0]),
                elements(torch::autograd::grad({y}, {x}, {}, true)[0]));
    }
  }
}

}  // namespace
}  // namespace expectations
