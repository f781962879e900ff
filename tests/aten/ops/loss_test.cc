#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using ::testing::DoubleEq;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNan;
using torch::cross_entropy_loss;
using torch::autograd::grad;
namespace Reduction = torch::Reduction;

TEST(CrossEntropy, WeightsIgnoringAndSmoothingFollowTheFormula) {
  const Doubles scores = {0.5, -1, 2, 9, 9, -9, 1.5, 0.25, -0.75}, weights = {0.5, 2, 3};
  const Longs targets = {2, -100, 0};
  constexpr double kSmoothing = 0.25;
  double expected = 0;
  for (int row : {0, 2}) {
    const double* z = &scores[3 * row];
    const double log_total = std::log(std::exp(z[0]) + std::exp(z[1]) + std::exp(z[2]));
    for (int c = 0; c < 3; ++c) {
      const double share = kSmoothing / 3 + (c == targets[row] ? 1 - kSmoothing : 0);
      expected += weights[c] * share * (log_total - z[c]) / (weights[2] + weights[0]);
    }
  }
  const Tensor loss = cross_entropy_loss(doubles(scores).view({3, 3}), longs(targets),
                                         doubles(weights), Reduction::Mean, -100, kSmoothing);
  EXPECT_NEAR(loss.item<double>(), expected, 1e-14);
}

TEST(CrossEntropy, IgnoringEverySampleGivesAZeroGradient) {
  const Tensor x = counting({2, 3}).requires_grad_(), ignored = longs({-100, -100});
  EXPECT_THAT(elements(cross_entropy_loss(x, ignored, {}, Reduction::Sum)), ElementsAre(0));
  for (const Tensor& mean : {cross_entropy_loss(x, ignored), torch::nll_loss(x, ignored)}) {
    EXPECT_THAT(elements(mean), Each(IsNan()));
    for (bool create_graph : {false, true}) {
      EXPECT_THAT(elements(grad({mean}, {x}, {}, true, create_graph)[0]), Each(0));
    }
  }
}

TEST(CrossEntropy, IgnoredAndMaskedRowsHarmNoOther) {
  const Tensor x = leaf({NAN, INFINITY, -INFINITY, -INFINITY, 900, 900});
  const Tensor losses =
      cross_entropy_loss(x.view({3, 2}), longs({-100, 1, 0}), {}, Reduction::None);
  EXPECT_THAT(elements(losses), ElementsAre(0, IsNan(), DoubleEq(std::log(2))));
  EXPECT_THAT(elements(grad({losses.sum()}, {x}, {}, true)[0]), ElementsAre(0, 0, 0, 0, -0.5, 0.5));
  const Tensor slope = grad({losses.sum()}, {x}, {}, true, true)[0];
  EXPECT_THAT(elements(slope), ElementsAre(0, 0, 0, 0, -0.5, 0.5));
  EXPECT_THAT(elements(grad({slope[4]}, {x})[0]), ElementsAre(0, 0, 0, 0, 0.25, -0.25));
}

TEST(CrossEntropy, AMaskedClassWithNoProbabilityCostsNothing) {
  EXPECT_THAT(elements(cross_entropy_loss(doubles({-INFINITY, 1}), doubles({0, 1}))), Each(0));
}

TEST(CrossEntropy, BackwardRefusesTargetsThatChanged) {
  const Tensor target = longs({0, 1});
  const Tensor loss = cross_entropy_loss(counting({2, 3}).requires_grad_(), target);
  target.fill_(2);
  EXPECT_ERROR(loss.backward(), "modified by an inplace operation");
}

TEST(CrossEntropy, ErrorsNameTheFault) {
  const Tensor x = counting({2, 3}), target = longs({0, 1});
  for (int64_t reduction : {Reduction::None, Reduction::Mean}) {
    EXPECT_ERROR(cross_entropy_loss(x, longs({0, 3}), {}, reduction), "Target 3 is out of bounds");
    EXPECT_ERROR(torch::nll_loss(x, longs({-2, 0}), {}, reduction), "Target -2 is out of bounds");
  }
  EXPECT_ERROR(cross_entropy_loss(x, longs({0})), "Expected input batch_size (2) to match");
  EXPECT_ERROR(cross_entropy_loss(x, target.view({2, 1})), "multi-target not supported");
  EXPECT_ERROR(cross_entropy_loss(x, doubles({0, 1})), "expected target dtype to be Long");
  EXPECT_ERROR(cross_entropy_loss(x, target, doubles({1, 1})), "for all 3 classes");
  EXPECT_ERROR(cross_entropy_loss(x, target, leaf({1, 1, 1})), "argument 'weight'");
  EXPECT_ERROR(cross_entropy_loss(x, target, {}, 7), "7 is not a reduction");
  EXPECT_ERROR(cross_entropy_loss(x, target, {}, Reduction::Mean, -100, -0.5), "label_smoothing");
  EXPECT_ERROR(cross_entropy_loss(x, x, {}, Reduction::Mean, 1), "ignore_index is not supported");
  EXPECT_ERROR(cross_entropy_loss(x, x.to(torch::kLong)), "Expected floating point type");
  EXPECT_ERROR(torch::nll_loss(x[0][0], target), "Expected 1 or more dimensions");
}

TEST(Losses, MeansOfManyHalvesDoNotOverflow) {
  constexpr int64_t kSamples = 100'000;
  const Tensor zeros = torch::zeros({kSamples, 2}, torch::kHalf);
  const Tensor outlier = zeros.clone();
  outlier[0].fill_(1000);
  EXPECT_THAT(elements(torch::mse_loss(outlier, zeros)), ElementsAre(10));
  EXPECT_THAT(elements(cross_entropy_loss(zeros, torch::zeros({kSamples}, torch::kLong))),
              Each(DoubleNear(std::log(2), 1e-3)));
}

TEST(Losses, MixedDtypesPromoteAndGradientsComeBack) {
  const Tensor x = torch::ones({2}).requires_grad_();
  const Tensor loss = torch::mse_loss(x, doubles({0, 4}));
  loss.backward();
  EXPECT_EQ(loss.scalar_type(), torch::kDouble);
  EXPECT_EQ(x.grad().scalar_type(), torch::kFloat);
  EXPECT_THAT(elements(x.grad()), ElementsAre(1, -3));
}

TEST(Losses, BinaryCrossEntropyPairsAColumnWithAVector) {
  const Tensor losses = torch::binary_cross_entropy(doubles({1, 0}).view({2, 1}), doubles({1, 1}),
                                                    {}, Reduction::None);
  EXPECT_EQ(losses.sizes().vec(), (Longs{2, 1}));
  EXPECT_THAT(elements(losses), ElementsAre(0, 100));
}

TEST(Losses, ElementwiseErrorsNameTheFault) {
  const Tensor p = doubles({0.25, 0.5});
  EXPECT_ERROR(torch::binary_cross_entropy(p * 3, p), "input should be between 0 and 1");
  EXPECT_ERROR(torch::binary_cross_entropy(p * NAN, p), "input should be between 0 and 1");
  EXPECT_ERROR(torch::binary_cross_entropy(p, -p), "target should be between 0 and 1");
  EXPECT_ERROR(torch::binary_cross_entropy(p, p, counting({2, 2})), "does not broadcast");
  EXPECT_ERROR(torch::binary_cross_entropy_with_logits(p, p.view({2, 1})), "must be the same");
  EXPECT_ERROR(torch::smooth_l1_loss(p, p, Reduction::Mean, -1), "negative values for beta");
  EXPECT_ERROR(torch::huber_loss(p, p, Reduction::Mean, 0), "non-positive values for delta");
  EXPECT_ERROR(torch::mse_loss(longs({1}), longs({1})), "not implemented for 'Long'");
  EXPECT_ERROR(torch::l1_loss(p, p, -1), "-1 is not a reduction");
}

TEST(CrossEntropy, ZeroTotalWeightGivesAZeroGradient) {
  const Tensor x = counting({2, 3}).requires_grad_();
  const Tensor target = longs({0, 1}), weight = doubles({0, 0, 1});
  for (const Tensor& mean :
       {torch::nll_loss(x, target, weight), cross_entropy_loss(x, target, weight),
        cross_entropy_loss(x, target, weight, Reduction::Mean, -100, 0.1)}) {
    EXPECT_THAT(elements(slope_of(mean, x, false)), Each(0));
    EXPECT_THAT(elements(slope_of(mean, x)), Each(0));
    EXPECT_THAT(elements(slope_of(slope_of(mean, x)[0][0], x)), Each(0));
  }
}

TEST(CrossEntropy, AClassWithoutWeightMayHaveAnyScore) {
  const Tensor x = leaf({-INFINITY, NAN, 0, -INFINITY, 0, 0}), weight = doubles({0, 1, 1});
  const Tensor scores = x.view({2, 3}), target = longs({0, 1});
  EXPECT_THAT(elements(torch::nll_loss(scores, target, weight)), ElementsAre(0));
  const Tensor loss = cross_entropy_loss(scores, target, weight);
  EXPECT_THAT(elements(loss), Each(DoubleEq(std::log(2))));
  for (bool create_graph : {false, true}) {
    EXPECT_THAT(elements(slope_of(loss, x, create_graph)), ElementsAre(0, 0, 0, 0, -0.5, 0.5));
  }
  // Of three quarters smoothed away, the masked class takes a third.
  EXPECT_THAT(
      elements(cross_entropy_loss(scores[1], target[1], weight, Reduction::Sum, -100, 0.75)),
      Each(DoubleEq(0.75 * std::log(2))));
}

TEST(CrossEntropy, MaskedProbabilitiesHarmNeitherStudentNorTeacher) {
  const Tensor x = leaf({-INFINITY, -INFINITY, -INFINITY, -INFINITY, 0, 0});
  const Tensor target = leaf({0, 0, 0, 0, 1, 0}), weight = leaf({1, 1, 1});
  const Tensor loss =
      cross_entropy_loss(x.view({2, 3}), target.view({2, 3}), weight, Reduction::Sum);
  const auto cost = DoubleEq(std::log(2));
  EXPECT_THAT(elements(loss), Each(cost));
  for (bool create_graph : {false, true}) {
    EXPECT_THAT(elements(slope_of(loss, x, create_graph)), ElementsAre(0, 0, 0, 0, -0.5, 0.5));
    EXPECT_THAT(elements(slope_of(loss, target, create_graph)),
                ElementsAre(0, 0, 0, 0, cost, cost));
    EXPECT_THAT(elements(slope_of(loss, weight, create_graph)), ElementsAre(0, cost, 0));
  }
  EXPECT_THAT(elements(slope_of(slope_of(loss, x)[4], x)), ElementsAre(0, 0, 0, 0, 0.25, -0.25));
}

TEST(Losses, InfiniteLogitsCostNothingWhereTheyAreRightOrHaveNoWeight) {
  const Tensor x = leaf({-INFINITY, INFINITY, -INFINITY, 0}), pos_weight = leaf({1});
  const Tensor losses = torch::binary_cross_entropy_with_logits(
      x, doubles({0, 1, 1, 1}), doubles({1, 1, 0, 1}), {}, Reduction::None);
  EXPECT_THAT(elements(losses), ElementsAre(0, 0, 0, DoubleEq(std::log(2))));
  const Tensor scaled = torch::binary_cross_entropy_with_logits(x, doubles({0, 1, 0, 1}), {},
                                                                pos_weight, Reduction::Sum);
  for (bool create_graph : {false, true}) {
    EXPECT_THAT(elements(slope_of(losses, x, create_graph)), ElementsAre(0, 0, 0, -0.5));
    EXPECT_THAT(elements(slope_of(scaled, pos_weight, create_graph)), Each(DoubleEq(std::log(2))));
  }
}

TEST(Losses, CertainProbabilitiesHaveFiniteDerivatives) {
  for (auto dtype : {torch::kHalf, torch::kDouble}) {
    const Tensor p = doubles({0, 1}).to(dtype).requires_grad_();
    const Tensor target = p.detach().clone().requires_grad_();
    const Tensor loss = torch::binary_cross_entropy(p, target, {}, Reduction::Sum);
    EXPECT_THAT(elements(slope_of(loss, p)), Each(0));
    EXPECT_THAT(elements(slope_of(loss, target)), ElementsAre(100, -100));
    EXPECT_THAT(elements(slope_of(slope_of(loss, target), p)), Each(0));
  }
}

TEST(Losses, HuberWithAHugeDeltaIsHalfTheSquaredError) {
  const Tensor x = torch::full({1}, 0x1p-40).requires_grad_();
  for (double delta : {1e38, HUGE_VAL}) {
    const Tensor loss = torch::huber_loss(x, torch::zeros({1}), Reduction::Mean, delta);
    EXPECT_THAT(elements(loss), ElementsAre(0x1p-81));
    EXPECT_THAT(elements(slope_of(loss, x, false)), ElementsAre(0x1p-40));
  }
}

TEST(Losses, NarrowTypesHoldNoIntermediates) {
  const Tensor bytes = longs({3, 200}).to(torch::kByte);
  EXPECT_THAT(elements(torch::l1_loss(bytes, bytes.flip(0), Reduction::None)), Each(197));

  const Tensor large = doubles({6e4, 0}).to(torch::kHalf), zeros = torch::zeros_like(large);
  EXPECT_THAT(elements(torch::l1_loss(large, -large)), ElementsAre(6e4));
  EXPECT_THAT(elements(torch::binary_cross_entropy_with_logits(large, zeros, large / 3e4)),
              ElementsAre(6e4));

  const Tensor shared = torch::full({1}, 0x1p-12, torch::kHalf).requires_grad_();
  const Tensor loss = torch::mse_loss(shared, torch::zeros({1 << 16}, torch::kHalf));
  EXPECT_THAT(elements(slope_of(loss, shared, false)), ElementsAre(0x1p-11));
}

}  // namespace
}  // namespace expectations
