#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using testing::ElementsAre;

TEST(Einsum, RefusesMalformedEquations) {
  const Tensor m = counting({2, 3});
  EXPECT_ERROR(torch::einsum("ij,jk", {m}), "specifies 2 operands");
  EXPECT_ERROR(torch::einsum("", {}), "0 were provided");
  EXPECT_ERROR(torch::einsum("i", {m}), "number of subscripts");
  EXPECT_ERROR(torch::einsum("ijk...", {m}), "number of subscripts");
  EXPECT_ERROR(torch::einsum("i..j", {m}), "invalid subscript");
  EXPECT_ERROR(torch::einsum("......", {m}), "invalid subscript");
  EXPECT_ERROR(torch::einsum("ii", {m}), "sizes don't match");
  EXPECT_ERROR(torch::einsum("ij->ii", {m}), "more than once");
  EXPECT_ERROR(torch::einsum("ij->k", {m}), "does not appear");
  EXPECT_ERROR(torch::einsum("ij,jk", {m, m}), "does not broadcast");
  EXPECT_ERROR(torch::einsum("ij,ij", {m, m}, Longs{0, 2}), "the path names");
  EXPECT_ERROR(torch::einsum("ij", {Tensor()}), "undefined");
  EXPECT_ERROR(torch::tensordot(m, m, {0, 0}, {0, 1}), "appear once");
}

TEST(Einsum, AvoidsAnOuterProductThatWouldNotFit) {
  const Tensor v = torch::ones({1}, torch::kDouble).expand({300'000});
  EXPECT_EQ(torch::einsum("i,j,i,j", {v, v, v, v}).item<double>(), 9e10);
}

TEST(Searchsorted, AgreesWithTheStandardLibraryAtEveryLength) {
  const Doubles queries = elements(counting({12}) - 1);
  for (int64_t length = 0; length < 20; ++length) {
    const Tensor sorted = counting({length}).div(2, "floor");
    const Doubles keys = elements(sorted);
    Doubles left, right;
    for (const double query : queries) {
      left.push_back(static_cast<double>(std::ranges::lower_bound(keys, query) - keys.begin()));
      right.push_back(static_cast<double>(std::ranges::upper_bound(keys, query) - keys.begin()));
    }
    EXPECT_EQ(elements(torch::searchsorted(sorted, doubles(queries))), left);
    EXPECT_EQ(elements(torch::searchsorted(sorted, doubles(queries), false, true)), right);
  }
}

TEST(Searchsorted, NanIsLargestAndNumbersDoNotWrap) {
  EXPECT_THAT(elements(torch::searchsorted(doubles({1, NAN, NAN}), doubles({2}))), ElementsAre(1));
  EXPECT_EQ(torch::bucketize(300, longs({50, 200}).to(torch::kByte)).item<int64_t>(), 2);
}

TEST(Unique, RowsComeInLexicographicOrder) {
  torch::manual_seed(0);
  const Tensor rows = torch::randint(2, {200, 7});
  std::map<Doubles, double> expected;
  for (const Tensor& row : rows.unbind()) ++expected[elements(row)];
  const auto [distinct, inverse, counts] = torch::unique_dim(rows, 0, true, true, true);
  ASSERT_EQ(distinct.size(0), std::ssize(expected));
  int64_t i = 0;
  for (const auto& [row, count] : expected) {
    EXPECT_EQ(elements(distinct[i]), row);
    EXPECT_EQ(counts[i++].item<double>(), count);
  }
  EXPECT_TRUE(distinct.index_select(0, inverse).equal(rows));
}

TEST(Median, TiesShareTheGradientAndOmittedNansGetNone) {
  const Tensor x = leaf({2, NAN, 1, 2, 5});
  EXPECT_THAT(elements(slope_of(x.nanmedian(), x)), ElementsAre(0.5, 0, 0, 0.5, 0));
  EXPECT_THAT(elements(slope_of(x.median(), x)), ElementsAre(0, 1, 0, 0, 0));
}

TEST(ScatterReduce, TiesShareTheGradientAndAnExcludedSelfGetsNone) {
  const Tensor self = leaf({3, 7}), src = leaf({3, 1, 3});
  const Tensor largest = self.scatter_reduce(0, longs({0, 0, 0}), src, "amax", false);
  EXPECT_THAT(elements(slope_of(largest, self)), ElementsAre(0, 1));
  EXPECT_THAT(elements(slope_of(largest, src)), ElementsAre(0.5, 0, 0.5));
  EXPECT_ERROR(self.scatter_reduce(0, longs({0}), src, "product"), "must be sum, prod");
}

TEST(DerivedOps, RefuseBadArgumentsAndChangeNothing) {
  const Tensor m = counting({2, 3});
  EXPECT_ERROR(m.masked_scatter_(m >= 0, doubles({9})), "Number of elements of source");
  EXPECT_ERROR(m.put_(longs({0, 6}), doubles({9, 9})), "out of");
  EXPECT_THAT(elements(m), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_ERROR(m.tensor_split(INT64_MAX), "number of sections");
  EXPECT_ERROR(m.hsplit(2), "not divisible");
  EXPECT_ERROR(m.kthvalue(4), "k out of range");
  EXPECT_ERROR(m.quantile(1.5), "range [0, 1]");
  EXPECT_ERROR(m.quantile(NAN), "range [0, 1]");
  EXPECT_ERROR(m.select_scatter(doubles({1}), 0, 0), "size equal to the slice");
  EXPECT_ERROR(longs({1, -1}).bincount(), "non-negative");
  EXPECT_ERROR(doubles({1, INFINITY}).histc(), "not finite");
  EXPECT_ERROR(torch::combinations(counting({100}), 50), "would have");
  EXPECT_ERROR(counting({2, 2}).triu(1).matrix_power(-1), "singular");
  EXPECT_ERROR(torch::linspace(leaf({0})[0], 1, 3), "start");
}

}  // namespace
}  // namespace expectations
