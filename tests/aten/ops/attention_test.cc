#include <cmath>
#include <limits>

#include "taper/aten/core/cpu_allocator.h"
#include "taper/aten/core/pool.h"
#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using torch::scaled_dot_product_attention;

Tensor random_leaf(torch::IntArrayRef sizes, torch::Dtype dtype = torch::kDouble) {
  return torch::randn(sizes, dtype).requires_grad_();
}

TEST(Attention, MemoryIsLinearInTheLength) {
  if (!c10::pool::kCachesMemory) GTEST_SKIP() << "memory is not counted under sanitizers";
  const auto peak_bytes = [](int64_t length, double dropout, bool is_causal) {
    const Tensor x = random_leaf({1, 1, length, 8}, torch::kFloat);
    const Tensor padding = (torch::arange(length) % 7 != 3).expand({1, 1, length, length});
    c10::cpu_cache::empty_cache();
    const size_t before = c10::cpu_cache::stats().live_bytes;
    scaled_dot_product_attention(x, x, x, padding, dropout, is_causal).sum().backward();
    return static_cast<double>(c10::cpu_cache::stats().peak_live_bytes - before);
  };
  const int threads = torch::get_num_threads();
  torch::set_num_threads(1);
  EXPECT_LT(peak_bytes(2048, 0, false), 4.5 * peak_bytes(512, 0, false));
  EXPECT_LT(peak_bytes(2048, 0.1, true), 4.5 * peak_bytes(512, 0.1, true));
  torch::set_num_threads(threads);
}

TEST(Attention, HugeMaskOverAWholeRowLeavesEqualWeights) {
  const Tensor x = torch::randn({9, 4}), value = random_leaf({9, 1}, torch::kFloat);
  const Tensor mask = torch::full({9, 9}, std::numeric_limits<float>::lowest());
  scaled_dot_product_attention(x, x, value, mask).sum().backward();
  EXPECT_TRUE(value.grad().allclose(torch::ones({9, 1})));
}

TEST(Attention, BlindQueryPassesOnNoGradientHoweverLarge) {
  const Tensor x = random_leaf({2, 3});
  const Tensor sees = longs({1, 1, 0, 0}).view({2, 2}).to(torch::kBool);
  const Tensor y = scaled_dot_product_attention(x, x, x, sees);
  EXPECT_EQ(elements(y[1]), Doubles(3, 0));
  for (bool create_graph : {false, true}) {
    const auto gradient = [&](double of_blind_row) {
      const Tensor seed = doubles({1, of_blind_row}).view({2, 1}).expand({2, 3});
      return elements(torch::autograd::grad({y}, {x}, {seed}, true, create_graph)[0]);
    };
    EXPECT_EQ(gradient(INFINITY), gradient(0));
  }
}

TEST(Attention, ResultMayBeWrittenBeforeBackward) {
  const Tensor x = random_leaf({1, 2, 9, 4});
  const Tensor expected = 2 * slope_of(scaled_dot_product_attention(x, x, x), x, false);
  EXPECT_TRUE(slope_of(scaled_dot_product_attention(x, x, x).mul_(2), x, false).allclose(expected));
}

// With equal scores and the identity for values, the result is the mask itself.
Tensor dropout_masks(double probability, int64_t heads, int64_t length) {
  const Tensor zeros = torch::zeros({heads, length, 1});
  return scaled_dot_product_attention(zeros, zeros, torch::eye(length), {}, probability) * length;
}

TEST(Attention, DropoutKeepsWeightsIndependently) {
  torch::manual_seed(0);
  const Tensor masks = dropout_masks(0.25, 4, 256), kept = masks != 0;
  EXPECT_TRUE(masks.masked_select(kept).allclose(torch::tensor(4.0f / 3)));
  EXPECT_NEAR(kept.to(torch::kDouble).mean().item<double>(), 0.75, 0.004);

  // Neighbours along any dimension, and the corners of a rectangle, are unrelated.
  const Tensor signs = (dropout_masks(0.5, 4, 256) != 0).to(torch::kDouble) * 2 - 1;
  const auto with_next = [](const Tensor& t, int64_t dim) { return t * t.roll(1, dim); };
  for (int64_t dim : {0, 1, 2}) EXPECT_NEAR(with_next(signs, dim).mean().item<double>(), 0, 0.008);
  EXPECT_NEAR(with_next(with_next(signs, 1), 2).mean().item<double>(), 0, 0.008);
  EXPECT_EQ(elements(dropout_masks(1, 1, 3)), Doubles(9, 0));
}

TEST(Attention, BackwardDropsWhatForwardDropped) {
  const Tensor x = torch::randn({2, 70, 3}, torch::kDouble), seed = torch::randn({2, 70, 70}).to(x);
  const Tensor value = torch::eye(70, torch::kDouble).repeat({2, 1, 1}).requires_grad_();
  const Tensor weights = scaled_dot_product_attention(x, x, value, {}, 0.3, /*is_causal=*/true);
  for (bool create_graph : {false, true}) {
    const Tensor gradient =
        torch::autograd::grad({weights}, {value}, {seed}, true, create_graph)[0];
    EXPECT_TRUE(gradient.allclose(weights.mT().bmm(seed)));
  }
}

TEST(Attention, QueryAndMaskMayBeWrittenBeforeBackward) {
  const Tensor memory = random_leaf({9, 4}), x = random_leaf({9, 4});
  const Tensor mask = torch::randn({9, 9}, torch::kDouble);
  const Tensor expected = slope_of(x + scaled_dot_product_attention(x, memory, memory, mask), x);
  Tensor sum = x.clone();
  sum += scaled_dot_product_attention(sum, memory, memory, mask);
  mask.zero_();
  EXPECT_TRUE(slope_of(sum, x, false).allclose(expected));
}

TEST(Attention, OverflowsOnlyWhereTheScoresDo) {
  const Tensor huge = torch::full({2, 64}, 3e18), ones = torch::ones({2, 1});
  EXPECT_EQ(elements(scaled_dot_product_attention(huge, huge, ones)), Doubles(2, 1));
  EXPECT_TRUE(scaled_dot_product_attention(huge * 9, -huge, ones).isnan().all().item<bool>());
}

}  // namespace
}  // namespace expectations
