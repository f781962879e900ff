// The pooling kernels let vectors run past the ends of rows, so these tests try every small width.
#include <algorithm>
#include <limits>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;

struct Square {
  int64_t kernel, stride, padding;
};

// What pooling gives by its definition, and the gradients of the results weighted by `seed`.
struct Definition {
  Definition(const Tensor& input, const Tensor& seed, Square window)
      : max(seed.numel(), -std::numeric_limits<double>::infinity()),
        sum(seed.numel()),
        max_grad(input.numel()),
        sum_grad(input.numel()) {
    const Doubles in = elements(input), weights = elements(seed);
    const int64_t height = input.size(2), width = input.size(3);
    const int64_t rows = seed.size(2), columns = seed.size(3);
    for (int64_t i = 0; i < seed.numel(); ++i) {
      const int64_t top = i / columns % rows * window.stride - window.padding;
      const int64_t left = i % columns * window.stride - window.padding;
      int64_t winner = 0;
      for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + window.kernel, height); ++y) {
        for (int64_t x = std::max<int64_t>(left, 0); x < std::min(left + window.kernel, width);
             ++x) {
          const int64_t at = (i / columns / rows * height + y) * width + x;
          if (in[at] > max[i]) winner = at;
          max[i] = in[winner];
          sum[i] += in[at];
          sum_grad[at] += weights[i];
        }
      }
      max_grad[winner] += weights[i];
    }
  }

  Doubles max, sum, max_grad, sum_grad;
};

void expect_definition(const Tensor& x, Square w) {
  const Tensor max = torch::max_pool2d(x, w.kernel, w.stride, w.padding);
  const Tensor sum = torch::avg_pool2d(x, w.kernel, w.stride, w.padding, false, true, 1);
  const Tensor seed = torch::randint(1, 100, max.sizes()).to(x.scalar_type());
  const Definition expected(x, seed, w);
  EXPECT_EQ(elements(max), expected.max);
  EXPECT_EQ(elements(sum), expected.sum);
  EXPECT_EQ(elements(torch::autograd::grad({max}, {x}, {seed})[0]), expected.max_grad);
  EXPECT_EQ(elements(torch::autograd::grad({sum}, {x}, {seed})[0]), expected.sum_grad);
}

TEST(PoolingSweep, MatchesTheDefinitionAtEveryWidth) {
  torch::manual_seed(0);
  for (int64_t width = 2; width <= 67; ++width) {
    // Small whole numbers make sums exact and ties common.
    const Tensor values = torch::randint(-4, 5, {2, 1 + width % 19, 2 + width % 3, width});
    for (torch::ScalarType dtype : {torch::kFloat, torch::kDouble}) {
      for (auto format : {torch::MemoryFormat::Contiguous, torch::MemoryFormat::ChannelsLast}) {
        SCOPED_TRACE(c10::str(values.sizes(), " ", dtype, " ", format));
        const Tensor x = values.to(dtype).clone(format).requires_grad_();
        for (Square window : {Square{2, 2, 0}, {3, 2, 1}, {2, 3, 1}, {10, 1, 5}}) {
          expect_definition(x, window);
        }
      }
    }
  }
}

}  // namespace
