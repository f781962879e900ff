#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNan;
using torch::autograd::grad;

TEST(Softmax, OnlyAFullyMaskedLineGetsAZeroGradient) {
  // These lengths and dimensions reach each way of laying lines out in vectors.
  for (int64_t length : {2, 200}) {
    for (int64_t dim : {0, 1}) {
      for (bool create_graph : {false, true}) {
        Tensor x = torch::full({3, length}, -INFINITY);
        x[1][1].fill_(NAN);
        x[2].narrow(0, 0, 2).fill_(900);
        x.requires_grad_();
        const Tensor scores = x.transpose(dim, 1);
        for (const Tensor& y : {scores.softmax(dim), scores.log_softmax(dim)}) {
          const Tensor slope = grad({y.select(dim, 0).sum()}, {x}, {}, true, create_graph)[0];
          EXPECT_THAT(elements(slope[0]), Each(0));
          EXPECT_THAT(elements(slope[1]), Each(IsNan()));
          EXPECT_GT(slope[2][0].item<double>(), 0);
          EXPECT_EQ(slope[2].sum().item<double>(), 0);
        }
      }
    }
  }
}

TEST(Softmax, AMaskedLineLeavesSecondDerivativesFinite) {
  const Tensor x = leaf({-INFINITY, -INFINITY, 0, 0});
  const Tensor slope = grad({x.view({2, 2}).log_softmax(1)[1][0]}, {x}, {}, true, true)[0];
  EXPECT_THAT(elements(grad({slope[2]}, {x})[0]), ElementsAre(0, 0, -0.25, 0.25));
}

TEST(Softmax, BackwardDoesNotNeedTheInput) {
  const Tensor x = leaf({0, 0});
  const Tensor scores = x * 1;
  const Tensor y = scores.softmax(0);
  scores.zero_();
  y[0].backward();
  EXPECT_THAT(elements(x.grad()), ElementsAre(0.25, -0.25));
}

TEST(Softmax, ALongLineSumsToOne) {
  const Tensor x = torch::full({12'000'000}, -0.3);
  x[0].zero_();
  EXPECT_THAT(elements(x.softmax(0).sum()), Each(DoubleNear(1, 1e-6)));
  EXPECT_THAT(elements(x.view({-1, 16}).softmax(0).sum(0)), Each(DoubleNear(1, 1e-6)));
}

TEST(Softmax, RefusesIntegersAndBadDims) {
  EXPECT_ERROR(longs({1, 2}).softmax(0), "softmax: not implemented for 'Long'");
  EXPECT_ERROR(doubles({1, 2}).log_softmax(1), "Dimension out of range");
}

}  // namespace
}  // namespace expectations
