#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

Tensor by_subtraction(const Tensor& a, const Tensor& b, double p) {
  return (a.to(torch::kDouble).unsqueeze(-2) - b.to(torch::kDouble).unsqueeze(-3)).norm(p, -1);
}

double relative_error(const Tensor& actual, const Tensor& exact) {
  return ((actual - exact).abs().max() / exact.abs().max().clamp_min(1e-300)).item<double>();
}

TEST(Cdist, NearPointsFarFromTheOriginKeepTheirDistance) {
  const Tensor x = (torch::arange(30.0).unsqueeze(1) / 64 + 1000).repeat({1, 4}).requires_grad_();
  for (const int64_t mode : {0, 1, 2}) {
    const Tensor distances = torch::cdist(x, x, 2, mode);
    EXPECT_EQ(distances.diagonal().abs().max().item<double>(), 0);
    EXPECT_FLOAT_EQ(distances[28][29].item<float>(), 1.0F / 32);
    // Each of the 29 others pulls the last point by 1/2 in every coordinate, in both orders.
    EXPECT_FLOAT_EQ(slope_of(distances, x)[29][0].item<float>(), 29);
  }
}

TEST(Cdist, BlocksAgreeWithOneSubtraction) {
  torch::manual_seed(0);
  const Tensor a = torch::randn({5, 300}, torch::kDouble).requires_grad_();
  const Tensor b = torch::randn({400, 300}, torch::kDouble).requires_grad_();
  const Tensor blocked = torch::cdist(a, b, 3), whole = by_subtraction(a, b, 3);
  EXPECT_TRUE(blocked.allclose(whole));
  for (const Tensor& x : {a, b}) {
    EXPECT_TRUE(slope_of(blocked.square(), x).allclose(slope_of(whole.square(), x)));
  }
}

TEST(Cdist, AgreesWithOneSubtractionAcrossTileAndBlockEdges) {
  torch::manual_seed(0);
  for (const auto dtype : {torch::kFloat, torch::kDouble}) {
    for (const Longs& s : {Longs{1, 1, 1}, {9, 17, 3}, {259, 5, 17}, {3, 261, 2}, {7, 3, 300}}) {
      // Whole coordinates make ties and coinciding points.
      const Tensor a = torch::randint(-3, 4, {2, s[0], s[2]}, dtype).requires_grad_();
      const Tensor b = torch::randint(-3, 4, {s[2], s[1]}, dtype).t().requires_grad_();
      const Tensor seed = torch::randn({2, s[0], s[1]}, dtype);
      for (const double p : {1, 2}) {
        SCOPED_TRACE(c10::str(dtype, a.sizes(), b.sizes(), " p ", p));
        const double tolerance = dtype == torch::kFloat ? 1e-5 : 1e-13;
        const Tensor actual = torch::cdist(a, b, p, 2), exact = by_subtraction(a, b, p);
        EXPECT_LT(relative_error(actual, exact), tolerance);
        for (const Tensor& x : {a, b}) {
          for (const bool create_graph : {false, true}) {
            const Tensor slope = slope_of(actual * seed, x, create_graph);
            EXPECT_LT(relative_error(slope, slope_of(exact * seed, x)), tolerance);
          }
        }
      }
    }
  }
}

TEST(Cdist, ManyFloatsHaveSecondDerivatives) {
  torch::manual_seed(0);
  const Tensor x = torch::randn({30, 3}).requires_grad_();
  const auto curvature = [&](const Tensor& y) { return slope_of(slope_of(y, x).square(), x); };
  EXPECT_LT(relative_error(curvature(torch::cdist(x, x)), curvature(by_subtraction(x, x, 2))),
            1e-4);
}

TEST(Cdist, SquaresMayOverflowOrVanish) {
  for (const double unit : {0x1p100, 0x1p-100}) {
    const Tensor x = (doubles({0, 0, 3, 4}).view({2, 2}) * unit).to(torch::kFloat).requires_grad_();
    const Tensor distance = torch::cdist(x, x)[0][1];
    EXPECT_FLOAT_EQ(distance.item<float>(), 5 * unit);
    EXPECT_FLOAT_EQ(slope_of(distance, x, /*create_graph=*/false)[1][1].item<float>(), 0.8F);
  }
}

TEST(Pdist, ListsEachRowAgainstTheLaterOnes) {
  const Tensor x = doubles({0, 1, 3, 7}).view({4, 1});
  EXPECT_EQ(elements(torch::pdist(x)), Doubles({1, 3, 7, 2, 6, 4}));
  for (const int64_t rows : {0, 1}) EXPECT_EQ(torch::pdist(x.slice(0, 0, rows)).numel(), 0);
}

}  // namespace
}  // namespace expectations
