#include <cmath>
#include <limits>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNan;

constexpr double kInf = std::numeric_limits<double>::infinity();

auto within(double relative, double value) { return Each(DoubleNear(value, relative * value)); }

TEST(Reductions, LiteralsPickTheOverloadsThatLibTorchPicks) {
  const Tensor x = counting({2, 3});
  EXPECT_THAT(elements(x.var(1)), ElementsAre(1, 1));
  EXPECT_THAT(elements(x.var(0)), ElementsAre(4.5, 4.5, 4.5));
  EXPECT_THAT(elements(x.std(1)), ElementsAre(1, 1));
  EXPECT_THAT(elements(x.var(true)), ElementsAre(3.5));
  EXPECT_THAT(elements(x.var(0, false)), ElementsAre(2.25, 2.25, 2.25));
  EXPECT_THAT(elements(x.var({0, 1})), ElementsAre(3.5));
  EXPECT_THAT(elements(x.var({1}, torch::Scalar(2))), ElementsAre(2, 2));
  EXPECT_THAT(elements(x.sum({0, 1})), ElementsAre(15));
  EXPECT_THAT(elements(x.sum({0})), ElementsAre(3, 5, 7));
  EXPECT_THAT(elements(x.sum(Longs{1})), ElementsAre(3, 12));
  EXPECT_THAT(elements(x.norm(1, 1)), ElementsAre(3, 12));
  EXPECT_THAT(elements(x.all(0)), ElementsAre(0, 1, 1));
}

TEST(Reductions, LongSumsStayAccurateInEveryLayout) {
  constexpr int64_t kRows = 6'000'000;
  for (const auto& [dtype, tolerance] : {std::pair{torch::kFloat, 1e-7}, {torch::kDouble, 1e-13}}) {
    const Tensor x = torch::full({kRows, 3}, 0.3, dtype);
    const auto value = x[0][0].item<double>();
    EXPECT_THAT(elements(x.sum()), within(tolerance, 3 * kRows * value));
    EXPECT_THAT(elements(x.sum(0)), within(tolerance, kRows * value));
    EXPECT_THAT(elements(x.t().mean(1)), within(tolerance, value));
    EXPECT_THAT(elements(x.select(1, 1).sum()), within(tolerance, kRows * value));
    EXPECT_THAT(elements(x.narrow(1, 0, 2).sum()), within(tolerance, 2 * kRows * value));
    EXPECT_THAT(elements(x[0][0].expand({kRows}).sum()), within(tolerance, kRows * value));
    EXPECT_THAT(elements(x.norm(2, 0)), within(tolerance, std::sqrt(kRows) * value));
    EXPECT_THAT(elements(x.view(-1).cumsum(0)[-1]), within(tolerance, 3 * kRows * value));
  }
}

TEST(Reductions, EveryChoiceOfDimsAndOrderMatchesAPlainLoop) {
  const Tensor base = counting({3, 5, 2, 19});
  for (const Tensor& x : {base, base.permute({2, 0, 3, 1}), base.slice(3, 1, 19, 2),
                          base.narrow(1, 0, 1).expand({3, 4, 2, 19}), base.to(torch::kShort)}) {
    for (int choice = 1; choice < 16; ++choice) {
      Longs dims;
      Tensor expected = x.to(torch::kDouble);
      for (int64_t d = 0; d < 4; ++d) {
        if ((choice >> d & 1) == 0) continue;
        dims.push_back(d);
        Tensor total = expected.narrow(d, 0, 1);
        for (int64_t i = 1; i < x.size(d); ++i) total = total + expected.narrow(d, i, 1);
        expected = total;
      }
      EXPECT_EQ(elements(x.sum(dims)), elements(expected)) << x.strides() << " " << choice;
    }
  }
}

TEST(Reductions, IntermediatesDoNotOverflowWhereTheResultFits) {
  EXPECT_THAT(elements(torch::full({100'000}, 1000, torch::kHalf).mean()), ElementsAre(1000));
  EXPECT_THAT(elements(torch::full({4}, 1000, torch::kHalf).norm()), ElementsAre(2000));
  for (const auto& [dtype, huge] :
       {std::pair{torch::kFloat, 0x1p126}, {torch::kDouble, 0x1p1022}}) {
    const Tensor x = torch::full({4}, huge, dtype);
    EXPECT_THAT(elements(x.mean()), ElementsAre(huge));
    EXPECT_THAT(elements(torch::cat({x, -x, x.narrow(0, 0, 1)}).sum()), ElementsAre(huge));
    EXPECT_THAT(elements(x.norm()), ElementsAre(2 * huge));
    EXPECT_THAT(elements(x.reciprocal().norm()), ElementsAre(2 / huge));
    EXPECT_THAT(elements(x.norm(4)), within(1e-6, std::sqrt(2) * huge));
    EXPECT_THAT(elements(torch::cat({x, -x}).std(false)), ElementsAre(huge));
  }
}

TEST(Reductions, IntegerSumsAreExactAndWrapAround) {
  constexpr int64_t kOdd = (int64_t{1} << 55) + 1;
  EXPECT_EQ(longs({kOdd, 2}).sum().item<int64_t>(), kOdd + 2);
  EXPECT_EQ(longs({kOdd, kOdd - 1}).max().item<int64_t>(), kOdd);
  EXPECT_EQ(longs({INT64_MAX, 1}).sum().item<int64_t>(), INT64_MIN);
  EXPECT_EQ(longs({INT64_MAX, 1}).cumsum(0)[1].item<int64_t>(), INT64_MIN);
}

TEST(Reductions, VarianceIsUnharmedByALargeMean) {
  const Tensor x = (doubles({-1.5, -0.5, 0.5, 1.5}).repeat({16}) + 7e5).to(torch::kFloat);
  EXPECT_THAT(elements(x.var(false)), ElementsAre(1.25));
}

TEST(Reductions, EqualElementsHaveNoSpreadAndNoGradient) {
  const Tensor x = leaf({0.1, 0.1, 0.1});
  const Tensor spread = x.std();
  spread.backward();
  EXPECT_THAT(elements(spread), ElementsAre(0));
  EXPECT_THAT(elements(x.grad()), Each(0));
}

TEST(Reductions, ExtremesKeepNaNAtAnyPosition) {
  for (int64_t at : {0, 21, 66, 69'999}) {
    const Tensor x = torch::arange(70'000, torch::kFloat);
    x[at].fill_(NAN);
    EXPECT_THAT(elements(x.max()), Each(IsNan()));
    EXPECT_THAT(elements(x.view({-1, 7}).amin(0)[at % 7]), Each(IsNan()));
    EXPECT_EQ(x.argmax().item<int64_t>(), at);
    EXPECT_EQ(x.argmin().item<int64_t>(), at);
  }
}

TEST(Reductions, LogSumExpGivesAMaskedRowAZeroGradient) {
  const Tensor x = leaf({-kInf, -kInf, 900, 900});
  const Tensor result = x.view({2, 2}).logsumexp(1);
  EXPECT_THAT(elements(result), ElementsAre(-kInf, 900 + std::log(2)));
  const Tensor grad = torch::autograd::grad({result[1]}, {x}, {}, true, true)[0];
  EXPECT_THAT(elements(grad), ElementsAre(0, 0, 0.5, 0.5));
  EXPECT_THAT(elements(torch::autograd::grad({grad[2]}, {x})[0]), ElementsAre(0, 0, 0.25, -0.25));
}

TEST(Reductions, ErrorsNameTheOpAndTheFault) {
  const Tensor x = counting({2, 3}), empty = torch::zeros({0, 3}), integers = longs({1, 2});
  EXPECT_ERROR(x.sum(2), "Dimension out of range");
  EXPECT_ERROR(x.cumsum(-3), "Dimension out of range");
  EXPECT_ERROR(x.mean({1, -1}), "mean: dim 1 appears multiple times");
  EXPECT_ERROR(x.sum_to_size({2, 2}), "is not expandable to size [2, 3]");
  EXPECT_ERROR(empty.max(), "max: Expected reduction dim to be specified");
  EXPECT_ERROR(empty.argmin(), "argmin: Expected reduction dim to be specified");
  EXPECT_ERROR(empty.max(0), "max: Expected reduction dim 0 to have non-zero size");
  EXPECT_ERROR(empty.norm(kInf, 0), "linalg_vector_norm: Expected reduction dim 0");
  EXPECT_ERROR(integers.mean(), "mean: could not infer output dtype from Long");
  EXPECT_ERROR(integers.var(), "only support floating point");
  EXPECT_ERROR(integers.norm(), "Expected a floating point tensor");
  EXPECT_ERROR(x.norm(2, torch::kFloat), "without narrowing");
  EXPECT_ERROR((x > 0).argmax(), "does not support bool");
  EXPECT_ERROR(x.topk(4), "selected index k out of range");
  EXPECT_ERROR(x.topk(-1), "selected index k out of range");
}

TEST(Reductions, SpreadGradientsAreUnharmedByALargeMean) {
  // The mean falls between two floats. The deviations are -0.5 and 0.5.
  const Tensor x = doubles({9e6, 9e6 + 1}).to(torch::kFloat).requires_grad_();
  EXPECT_THAT(elements(slope_of(x.var(), x, false)), ElementsAre(-1, 1));
  EXPECT_THAT(elements(slope_of(x.std(false), x, false)), ElementsAre(-0.5, 0.5));
}

TEST(Reductions, ARootOfAZeroLengthHasAZeroGradient) {
  const Tensor x = leaf({0, 0, 0});
  for (const Tensor& length : {x.std(), x.norm(), x.norm(3)}) {
    EXPECT_THAT(elements(slope_of(length.sqrt(), x)), Each(0));
    EXPECT_THAT(elements(slope_of(slope_of(length, x), x)), Each(0));
  }
}

TEST(Reductions, GradientsKeepTheirIntermediatesInRange) {
  const Doubles factors = {0x1p100, 0x1p-100, 0x1p100, 0x1p-100};
  const Tensor x = doubles(factors).to(torch::kFloat).requires_grad_();
  EXPECT_THAT(elements(slope_of(x.prod(), x, false)),
              ElementsAre(0x1p-100, 0x1p100, 0x1p-100, 0x1p100));

  // The norm of n equal values has the slope n^(1/p - 1).
  const Tensor halves = torch::ones({2}, torch::kBFloat16).requires_grad_();
  EXPECT_THAT(elements(slope_of(halves.norm(200), halves, false)),
              within(0.01, std::pow(2, -0.995)));
}

TEST(Reductions, IntegerRunningSumsInPlaceHaveNoSlope) {
  const Tensor x = leaf({1.5, 2.5});
  const Tensor sums = x.clone().cumsum_(0, torch::kLong);
  EXPECT_THAT(elements(sums), ElementsAre(1, 3));
  EXPECT_THAT(elements(slope_of(sums, x)), Each(0));
}

TEST(Reductions, QuantizedResultsAreRefused) {
  EXPECT_ERROR(doubles({}).prod(0, false, torch::kQInt8), "quantize its result");
  EXPECT_ERROR(doubles({}).cumsum(0, torch::kQInt8), "quantize its result");
}

TEST(Kthvalue, EveryRankIsWhereAStableSortPutsIt) {
  torch::manual_seed(0);
  Tensor lines =
      (torch::randn({4, 300}) * torch::tensor({0.1, 3.0, 1e3, 1e9}).view({4, 1})).round();
  lines.index_put_({2, torch::indexing::Slice(0, 300, 17)}, NAN);
  for (const Tensor& x :
       {lines, lines.to(torch::kDouble) / 3, lines.nan_to_num().to(torch::kLong)}) {
    const Tensor order = x.argsort();
    for (int64_t rank = 0; rank < 300; ++rank) {
      ASSERT_TRUE(std::get<1>(x.t().kthvalue(rank + 1, 0)).equal(order.select(1, rank))) << rank;
    }
  }
}

TEST(CountNonzero, ALongMaskIsCountedExactly) {
  EXPECT_EQ((torch::arange(100'003) % 1000 != 7).count_nonzero().item<int64_t>(), 100'003 - 100);
}

TEST(Extremes, TheFirstNanWinsOrElseTheFirstOfEquals) {
  for (const torch::Dtype dtype : {torch::kFloat, torch::kDouble}) {
    for (const double planted : {7.0, double{NAN}}) {
      // Each line has its first winner at its own position, and a second one at its end.
      const Tensor lines = torch::zeros({37, 38}, dtype);
      lines.fill_diagonal_(planted).select(1, -1).fill_(planted);
      const Tensor positions = torch::arange(37);
      EXPECT_TRUE(lines.argmax(1).equal(positions));
      EXPECT_TRUE((-lines).argmin(1).equal(positions));
      EXPECT_TRUE(lines.t().contiguous().argmax(0).equal(positions));
      EXPECT_TRUE((-lines).t().contiguous().argmin(0).equal(positions));
    }
  }
}

}  // namespace
}  // namespace expectations
