#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

[[gnu::noinline]] Tensor root_of(const Tensor& x) { return x.sqrt() + 0; }
[[gnu::noinline]] Tensor logarithm_of(const Tensor& x) { return x.log() + 0; }

std::string backward_error(const Tensor& y) {
  return error_of([&] { y.sum().backward(); });
}

TEST(AnomalyMode, NamesTheBackwardThatMadeANanAndItsCaller) {
  EXPECT_EQ(backward_error(root_of(leaf({0})) * 0), "no error");
  const DetectAnomalyGuard guard;
  EXPECT_THAT(
      backward_error(root_of(leaf({0})) * 0),
      AllOf(HasSubstr("Function 'SqrtBackward0' returned nan values in its 0th output"),
            testing::ContainsRegex("called at:\n[^\n]*root_of"), Not(HasSubstr("forward pass"))));
}

TEST(AnomalyMode, TracesANanToTheForwardOpThatMadeIt) {
  const DetectAnomalyGuard guard;
  EXPECT_THAT(backward_error(logarithm_of(leaf({-1}) * 2).tanh().square()),
              AllOf(HasSubstr("'PowBackward0' returned nan"), HasSubstr("made by LogBackward0"),
                    HasSubstr("logarithm_of")));
  const Tensor base = leaf({1, -1}) * 1;
  base[1].sqrt_();
  EXPECT_THAT(backward_error(base.square()), HasSubstr("made by SqrtBackward0"));
  EXPECT_THAT(backward_error((leaf({1}) + doubles({NAN})).square()),
              HasSubstr("entered the forward pass as an input to AddBackward0"));
}

struct Format {
  [[gnu::noinline]] static Tensor root(const Tensor& x) { return x.sqrt() + 0; }
};

TEST(AnomalyMode, KeepsACallerWhoseNameEndsLikeTapersOwn) {
  const DetectAnomalyGuard guard;
  EXPECT_THAT(backward_error(Format::root(leaf({0})) * 0),
              testing::ContainsRegex("at:\n[^\n]*root"));
}

TEST(AnomalyMode, LetsAMaskedNanPass) {
  const DetectAnomalyGuard guard;
  const Tensor y = leaf({1, 2}) + doubles({NAN, 0});
  EXPECT_EQ(backward_error(y.masked_fill(y.isnan(), 0).square()), "no error");
}

TEST(AnomalyMode, AddsTheCallerToOtherErrors) {
  const DetectAnomalyGuard guard(/*check_nan=*/false);
  EXPECT_EQ(backward_error(root_of(leaf({0})) * 0), "no error");
  const Tensor x = leaf({2}), y = logarithm_of(x);
  x.detach().add_(1);
  EXPECT_THAT(backward_error(y), AllOf(HasSubstr("inplace"), HasSubstr("logarithm_of")));
}

TEST(AnomalyMode, GuardsRestoreTheEarlierState) {
  const Tensor y = root_of(leaf({0})) * 0;
  {
    const DetectAnomalyGuard outer;
    {
      const DetectAnomalyGuard inner(false);
    }
    EXPECT_TRUE(AnomalyMode::is_enabled() && AnomalyMode::should_check_nan());
    EXPECT_THAT(backward_error(y), HasSubstr("run forward in anomaly mode too"));
  }
  EXPECT_FALSE(AnomalyMode::is_enabled());
}

TEST(AnomalyMode, TracesASecondDerivativeToTheOriginalOp) {
  const DetectAnomalyGuard guard;
  const Tensor x = leaf({0}), slope = grad({root_of(x)}, {x}, {}, {}, /*create_graph=*/true)[0];
  EXPECT_THAT(backward_error(slope.clamp_max(1)),
              AllOf(HasSubstr("within SqrtBackward0"), HasSubstr("root_of")));
}

}  // namespace
