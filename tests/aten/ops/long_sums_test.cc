// Ops that add many terms into one element. Equal terms are the worst case, since their rounding
// errors do not cancel.
#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using torch::IntArrayRef;
using torch::ones;

constexpr float kTerm = 0.7F;

Tensor terms(IntArrayRef sizes) { return torch::full(sizes, kTerm); }

/// Returns the gradient of `op` at `x`, with every element of the seed equal to `kTerm`.
Tensor slope(const Tensor& x, c10::function_ref<Tensor(const Tensor&)> op) {
  const Tensor y = op(x.requires_grad_());
  return torch::autograd::grad({y}, {x}, {torch::full_like(y, kTerm)})[0];
}

/// Returns the largest relative error of elements that should each be `count` times `kTerm`.
double error(const Tensor& sums, int64_t count) {
  const double expected = static_cast<double>(count) * kTerm;
  return (sums.to(torch::kDouble) / expected - 1).abs().max().item<double>();
}

Tensor convolve(const Tensor& x, const Tensor& weight, int64_t groups = 1) {
  return torch::convolution(x, weight, {}, 1, 0, 1, /*transposed=*/false, 0, groups);
}

TEST(LongSums, WeightGradientOfEveryConvolutionAlgorithm) {
  struct Row {
    const char* name;
    Longs input, weight;
    int64_t positions;
  };
  for (const Row& row :
       std::initializer_list<Row>{{"many tiny images", {400'000, 2, 1, 1}, {2, 2, 1, 1}, 400'000},
                                  {"one long signal", {1, 1, 300'399}, {1, 1, 400}, 300'000},
                                  {"depthwise batch", {32, 16, 34, 34}, {16, 1, 3, 3}, 32'768},
                                  {"depthwise image", {1, 8, 502, 502}, {8, 1, 3, 3}, 250'000},
                                  {"Winograd", {4, 16, 402, 402}, {16, 16, 3, 3}, 640'000}}) {
    const Tensor gradient = slope(ones(row.weight), [&](const Tensor& weight) {
      return convolve(ones(row.input), weight, row.input[1] / row.weight[1]);
    });
    EXPECT_LT(error(gradient, row.positions), 1e-5) << row.name;
  }
}

TEST(LongSums, ConvolutionWithALongFilter) {
  EXPECT_LT(error(convolve(terms({1, 500, 503}), ones({4, 500, 500})), 250'000), 1e-5);
  EXPECT_LT(error(convolve(terms({1, 2, 100'003}), ones({2, 1, 100'000}), 2), 100'000), 1e-5);
  const Tensor spread = torch::conv_transpose1d(terms({1, 5000}), ones({1, 1, 5000}));
  EXPECT_LT(error(spread[0][4999], 5000), 1e-5);
}

TEST(LongSums, ProductWithAFewRows) {
  EXPECT_LT(error(ones({2, 16'384}).mm(terms({16'384, 300})), 16'384), 5e-6);
}

TEST(LongSums, MaximumOfManyOverlappingWindows) {
  const Tensor peak = torch::zeros({1, 199, 199});
  peak[0][99][99].fill_(1);
  const Tensor gradient = slope(peak, [](const Tensor& x) { return torch::max_pool2d(x, 100, 1); });
  EXPECT_LT(error(gradient[0][99][99], 10'000), 1e-5);
}

TEST(LongSums, FewSlicesOfALargeTable) {
  constexpr int64_t kRepeats = 7000, kRows = 500'000;
  const Tensor index = longs({kRows - 1, 5}).repeat({kRepeats});
  const Tensor source = terms({2, 2 * kRepeats, 2});
  for (const Tensor& sums :
       {torch::zeros({2, kRows, 2}).index_add_(1, index, source),
        torch::zeros({2, kRows, 2}).scatter_add_(1, index.view({-1, 1}).expand_as(source), source),
        torch::zeros({2, kRows, 2}).index_put_({Tensor(), index - kRows}, source, true)}) {
    EXPECT_LT(error(sums.index_select(1, longs({5, kRows - 1})), kRepeats), 1e-5);
    EXPECT_EQ(sums.count_nonzero().item<int64_t>(), 8);
  }
}

TEST(LongSums, HalfEmbeddingScaledByAHighFrequency) {
  const Tensor gradient = slope(ones({1, 2}, torch::kHalf), [](const Tensor& table) {
    return torch::embedding(table, torch::zeros({1'000'000}, torch::kLong), -1, true);
  });
  EXPECT_LT(error(gradient, 1), 1e-3);
}

}  // namespace
}  // namespace expectations
