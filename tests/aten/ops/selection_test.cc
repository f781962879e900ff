// An op that leaves some elements out selects the others, where a product with zero would let an
// infinity or a NaN through.
#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

struct Selection {
  const char* name;
  Tensor (*op)(const Tensor&);
};

Tensor every_other() { return longs({1, 0, 1, 0}).eq(1); }

// Each takes a positive [4, 4, 4, 4] tensor, and leaves out elements or makes some of its own.
const Selection kSelections[] = {
    {"slice", [](auto& x) { return x.slice(3, 0, 4, 2); }},
    {"unfold", [](auto& x) { return x.unfold(3, 1, 3); }},
    {"as_strided", [](auto& x) { return x.as_strided({3, 3}, {2, 2}); }},
    {"diag", [](auto& x) { return x[0][0][0].diag(1); }},
    {"triu", [](auto& x) { return x.triu(); }},
    {"tril", [](auto& x) { return x.tril(); }},
    {"pad", [](auto& x) { return torch::pad(x, {2, -2}); }},
    {"index", [](auto& x) { return x.index({every_other()}); }},
    {"index_put", [](auto& x) { return x.index_put({longs({1})}, doubles({0})); }},
    {"index_fill", [](auto& x) { return x.index_fill(1, longs({2}), 0); }},
    {"gather", [](auto& x) { return x.gather(0, longs({1}).expand({2, 4, 4, 4})); }},
    {"scatter", [](auto& x) { return x.scatter(0, longs({1}).expand({2, 4, 4, 4}), x); }},
    {"masked_select", [](auto& x) { return x.masked_select(every_other()); }},
    {"dropout", [](auto& x) { return torch::dropout(x, 0.5, true); }},
    {"dropout of all", [](auto& x) { return torch::dropout(x, 1, true); }},
    {"feature_dropout", [](auto& x) { return torch::feature_dropout(x, 0.5, true); }},
    {"feature_dropout_",
     [](auto& x) -> Tensor {
       Tensor copy = x.clone();
       return torch::feature_dropout_(copy, 0.5, true);
     }},
    {"avg_pool2d", [](auto& x) { return torch::avg_pool2d(x, 1, 2); }},
    {"nearest", [](auto& x) { return torch::upsample_nearest2d(x, {2, 2}); }},
    {"bilinear", [](auto& x) { return torch::upsample_bilinear2d(x, {2, 2}, true); }},
    {"bicubic", [](auto& x) { return torch::upsample_bicubic2d(x, {2, 2}, true); }},
    {"bicubic to one", [](auto& x) { return torch::upsample_bicubic2d(x, {1, 1}, true); }},
    {"zero beta",
     [](auto& x) { return x[0].baddbmm(counting({4, 4, 1}), counting({4, 1, 4}), 0); }},
    {"zero alpha", [](auto& x) { return x[0][0].addmm(x[1][0], x[2][0], 1, 0); }},
};

TEST(Selections, LeakNothingFromWhatTheyLeaveOut) {
  for (const Selection& selection : kSelections) {
    SCOPED_TRACE(selection.name);
    const auto run = [&](const Tensor& input) {
      torch::manual_seed(0);
      return selection.op(input);
    };
    const auto slope = [](const Tensor& y, const Tensor& x, const Tensor& seed) {
      return torch::autograd::grad({y}, {x}, {seed}, /*retain_graph=*/true)[0];
    };
    const Tensor x = (counting({4, 4, 4, 4}) + 1).requires_grad_();
    const Tensor y = run(x), seed = torch::ones_like(y);
    const Tensor gradient = slope(y, x, seed);
    for (const double poison : {INFINITY, NAN}) {
      const Tensor poisoned = x.detach().masked_fill(gradient.eq(0), poison).requires_grad_();
      const Tensor result = run(poisoned);
      EXPECT_EQ(elements(result), elements(y));
      EXPECT_EQ(elements(slope(result, poisoned, seed.masked_fill(y.eq(0), poison))),
                elements(gradient));
      EXPECT_TRUE(slope(y, x, seed * poison).eq(0).equal(gradient.eq(0)));
    }
  }
}

TEST(Selections, AnOutputThatFallsOnAnInputIgnoresItsNeighbours) {
  for (int64_t outputs = 2; outputs < 100; ++outputs) {
    const Tensor line = doubles({1, INFINITY, 2}).view({1, 1, 1, 3});
    for (const Tensor& y : {torch::upsample_bilinear2d(line, {1, outputs}, true),
                            torch::upsample_bicubic2d(line, {1, outputs}, true)}) {
      EXPECT_EQ(elements(y).front(), 1) << outputs;
      EXPECT_EQ(elements(y).back(), 2) << outputs;
    }
  }
}

}  // namespace
}  // namespace expectations
