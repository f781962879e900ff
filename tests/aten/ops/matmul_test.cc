#include <cmath>
#include <cstdint>
#include <limits>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNan;
using torch::ones;
using torch::autograd::grad;

TEST(Matmul, LinearMultipliesByTheTransposedWeight) {
  EXPECT_THAT(elements(torch::linear(counting({2, 3}), counting({2, 3}), doubles({100, 200}))),
              ElementsAre(105, 214, 114, 250));
}

TEST(Matmul, ZeroBetaIgnoresNanInTheAddend) {
  Tensor sum = torch::full({2, 20}, NAN);
  EXPECT_THAT(elements(sum.addmm_(ones({2, 3}), ones({3, 20}), 0, 2)), Each(6));
  EXPECT_THAT(elements(torch::full({1}, NAN).baddbmm(ones({2, 2, 0}), ones({2, 0, 2}), 0)),
              Each(0));
}

TEST(Matmul, ZeroTimesInfinityIsNan) {
  EXPECT_THAT(elements(torch::zeros({7, 3}).mm(torch::full({3, 9}, INFINITY))), Each(IsNan()));
}

TEST(Matmul, AFactorMayBeTheDestination) {
  Tensor x = counting({2, 2});
  EXPECT_THAT(elements(x.addmm_(x, x)), ElementsAre(2, 4, 8, 14));
  x = counting({2, 2});
  EXPECT_THAT(elements(torch::mm_out(x, x, x)), ElementsAre(2, 3, 6, 11));
}

TEST(Matmul, LongSumsStayAccurate) {
  constexpr int64_t kCount = 20'000'000;
  const Tensor tenths = torch::full({kCount}, 0.1), all_ones = ones({1}).expand({kCount});
  EXPECT_NEAR(tenths.dot(tenths).item<double>(), kCount * 0.01, kCount * 0.01 * 1e-5);
  EXPECT_NEAR(all_ones.dot(tenths).item<double>(), kCount * 0.1, kCount * 0.1 * 1e-5);
}

TEST(Matmul, HalfTypesSumInFloat) {
  const Tensor x = ones({4096}, torch::kBFloat16);
  EXPECT_EQ(x.dot(x).item<double>(), 4096);
}

TEST(Matmul, IntegersAreExactAndWrapAround) {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1, kMax = std::numeric_limits<int64_t>::max();
  EXPECT_EQ(longs({kLarge, 1}).dot(longs({3, -1})).item<int64_t>(), 3 * kLarge - 1);
  EXPECT_EQ(longs({kMax, kMax}).dot(longs({1, 1})).item<int64_t>(), -2);
  EXPECT_EQ(torch::full({2}, 200, torch::kByte).dot(ones({2}, torch::kByte)).item<int>(), 144);
}

TEST(Matmul, GradientsHaveTheLayoutOfTheirWeight) {
  const Tensor x = ones({5, 3}), weight = ones({4, 3}).requires_grad_();
  EXPECT_TRUE(grad({torch::linear(x, weight).sum()}, {weight})[0].is_contiguous());
  EXPECT_TRUE(grad({x.mm(weight.t()).sum()}, {weight})[0].is_contiguous());
  EXPECT_TRUE(grad({weight.t().mm(ones({4, 2})).sum()}, {weight})[0].is_contiguous());
}

TEST(Matmul, ErrorsNameTheShapesAndDtypes) {
  const Tensor matrix = ones({2, 3}), whole = ones({2, 2}, torch::kLong);
  EXPECT_ERROR(matrix.mm(matrix), "mat1 and mat2 shapes cannot be multiplied (2x3 and 2x3)");
  EXPECT_ERROR(matrix.mm(ones({3})), "must be a matrix");
  EXPECT_ERROR(matrix.mm(counting({3, 2})), "same dtype, but got Float and Double");
  EXPECT_ERROR(whole.to(torch::kBool).mm(whole.to(torch::kBool)), "not implemented for 'Bool'");
  EXPECT_ERROR(ones({3}).addmm(matrix, matrix.t()), "broadcast to the product's size [2, 2]");
  EXPECT_ERROR(whole.addmm(whole, whole, 1, 1.5), "whole numbers");
  EXPECT_ERROR(ones({2, 2, 3}).bmm(ones({3, 3, 3})), "batch2 tensor to be: [2, 3]");
  EXPECT_ERROR(matrix.mv(ones({2})), "size mismatch");
  EXPECT_ERROR(ones({3}).dot(ones({2})), "inconsistent tensor size");
  EXPECT_ERROR(ones({3}).outer(matrix), "1-D");
  EXPECT_ERROR(ones({}).matmul(matrix), "at least 1D");
  EXPECT_ERROR(ones({2, 2, 3}).matmul(ones({3, 3, 2})), "matmul");
  EXPECT_ERROR(torch::linear(matrix, ones({4, 5})), "has 3 features but weight [4, 5] expects 5");
  EXPECT_ERROR(torch::linear(matrix, ones({4, 3}), ones({3})), "bias [3]");
  EXPECT_ERROR(torch::linear(matrix, Tensor()), "undefined");
}

TEST(BFloat16, BatchedProductsRoundOnlyTheirResultInEveryLayout) {
  const auto layouts = [](int64_t rows, int64_t cols) {
    const Tensor wide = torch::randint(-8, 9, {3, rows, 2 * cols}, torch::kBFloat16);
    const Tensor gapped = wide.slice(2, 0, 2 * cols, 2);
    return std::vector{gapped, gapped.contiguous(), gapped.mT().contiguous().mT(),
                       gapped[0].mT().contiguous().mT().expand({3, rows, cols})};
  };
  for (const Tensor& a : layouts(70, 65)) {
    for (const Tensor& b : layouts(65, 83)) {
      EXPECT_TRUE(a.bmm(b).equal(a.to(torch::kDouble).bmm(b.to(torch::kDouble)).to(a.dtype())));
    }
  }
}

}  // namespace
// These are large enough for the processor's own instructions, and small integers make sums exact.
TEST(BFloat16, ProductsRoundOnlyTheirResultInEveryLayout) {
  torch::manual_seed(0);
  const auto layouts = [](int64_t rows, int64_t cols) {
    const Tensor wide = torch::randint(-8, 9, {rows, 2 * cols}, torch::kBFloat16);
    const Tensor half = wide.slice(1, 0, cols);
    return std::vector{half, half.contiguous(), half.t().contiguous().t(), half[0].expand_as(half)};
  };
  const Tensor bias = torch::randint(-8, 9, {2 * 83}, torch::kBFloat16).slice(0, 0, 166, 2);
  for (const Tensor& a : layouts(66, 101)) {
    for (const Tensor& b : layouts(101, 83)) {
      const Tensor exact = a.to(torch::kDouble).mm(b.to(torch::kDouble));
      const Tensor biased = (exact + bias).to(torch::kBFloat16);
      EXPECT_TRUE(a.mm(b).equal(exact.to(torch::kBFloat16)));
      EXPECT_TRUE(torch::addmm(bias, a, b).equal(biased));
      EXPECT_TRUE(torch::linear(a.unflatten(0, {2, 33}), b.t(), bias).flatten(0, 1).equal(biased));
    }
  }
}

}  // namespace expectations
