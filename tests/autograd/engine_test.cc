#include <cmath>
#include <thread>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::autograd::grad;

TEST(Engine, SumsTheGradientsOfAReusedValue) {
  const Tensor x = leaf({2, 3});
  const Tensor y = x * x;
  (y + y * x + x).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{4 + 12 + 1, 6 + 27 + 1}));
}

TEST(Engine, AccumulatesAcrossPasses) {
  const Tensor x = leaf({1});
  EXPECT_FALSE(x.grad().defined());
  (x * 2).backward();
  (x * 5).backward();
  EXPECT_EQ(elements(x.grad()), Doubles{7});
}

TEST(Engine, ReducesAndCastsBroadcastGradients) {
  const Tensor column = torch::ones({2, 1}, torch::requires_grad());
  (column * counting({2, 3})).sum().backward();
  EXPECT_EQ(column.grad().scalar_type(), torch::kFloat);
  EXPECT_EQ(column.grad().sizes(), column.sizes());
  EXPECT_EQ(elements(column.grad()), (Doubles{3, 12}));
}

TEST(Engine, GradientSharesMemoryWithNoOtherTensor) {
  const Tensor a = leaf({0, 0}), b = leaf({0, 0}), seed = doubles({2, 4}).view({1, 2});
  (a.view({1, 2}) + b.view({1, 2})).backward(seed);
  a.sum().backward();
  EXPECT_EQ(elements(a.grad()), (Doubles{3, 5}));
  EXPECT_EQ(elements(b.grad()), (Doubles{2, 4}));
  EXPECT_EQ(elements(seed), (Doubles{2, 4}));
}

TEST(Engine, NeverAccumulatesIntoBorrowedMemory) {
  double seed[] = {1, 2};
  const Tensor x = leaf({0, 0});
  const Tensor y = x + 0;
  y.register_hook([&](const Tensor&) { return torch::from_blob(seed, {2}, torch::kDouble); });
  (y + x).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{2, 3}));
  EXPECT_EQ(seed[0], 1);
}

TEST(Engine, GradientIsLaidOutLikeItsLeaf) {
  const Tensor x = counting({2, 3}).t().requires_grad_();
  (x.contiguous() * 2).sum().backward();
  EXPECT_EQ(x.grad().strides(), x.strides());
}

TEST(Engine, GradLeavesTheLeavesAloneAndReachesIntermediates) {
  const Tensor x = leaf({3});
  const Tensor y = x * x;
  const auto grads = grad({y * y}, {y, x, y});
  EXPECT_EQ(elements(torch::cat(grads)), (Doubles{18, 108, 18}));
  EXPECT_FALSE(x.grad().defined());
}

TEST(Engine, RunsOnlyTheNodesThatLeadToAnInput) {
  const Tensor x = leaf({3}), w = leaf({4});
  const Tensor spoiled = w.exp();
  const Tensor y = x * 2 + spoiled;
  spoiled.detach().zero_();
  EXPECT_EQ(elements(grad({y}, {x}, {}, true)[0]), Doubles{2});
  y.backward({}, true, false, torch::TensorList(x));
  EXPECT_EQ(elements(x.grad()), Doubles{2});
  EXPECT_FALSE(w.grad().defined());
  EXPECT_ERROR(y.backward(), "modified by an inplace operation");
}

TEST(Engine, UnusedInputIsAnErrorUnlessAllowed) {
  const Tensor x = leaf({1}), unused = leaf({1});
  EXPECT_ERROR(grad({x * 2}, {unused}), "not have been used in the graph");
  EXPECT_FALSE(grad({x * 2}, {x, unused}, {}, {}, false, true)[1].defined());
}

TEST(Engine, RootsMayDependOnEachOther) {
  const Tensor x = leaf({3});
  const Tensor y = x * x;
  torch::autograd::backward({y, y * 2, x, y});
  EXPECT_EQ(elements(x.grad()), Doubles{6 + 12 + 1 + 6});
}

TEST(Engine, DifferentiatesToAnyOrder) {
  const Tensor x = leaf({0.5});
  Tensor y = (x * 2).exp();
  for (int order = 1; order <= 4; ++order) {
    y = grad({y}, {x}, {}, {}, /*create_graph=*/true)[0];
    EXPECT_NEAR(y.item<double>(), std::pow(2, order) * std::exp(1.0), 1e-12);
  }
}

TEST(Engine, BackwardCanRecordTheAccumulatedGradient) {
  const Tensor x = leaf({2});
  x.pow(3).backward({}, {}, /*create_graph=*/true);
  EXPECT_EQ(elements(grad({x.grad()}, {x})[0]), Doubles{12});
}

TEST(Engine, SecondPassNeedsARetainedGraph) {
  const Tensor x = leaf({2});
  const Tensor y = x * x;
  y.backward({}, /*retain_graph=*/true);
  y.backward();
  EXPECT_EQ(elements(x.grad()), Doubles{8});
  EXPECT_ERROR(y.backward(), "backward through the graph a second time");
}

TEST(Engine, RefusesBadRootsAndSeeds) {
  EXPECT_ERROR(doubles({1}).backward(), "does not require grad");
  EXPECT_ERROR(leaf({1, 2}).backward(), "only for scalar outputs");
  EXPECT_ERROR(leaf({1, 2}).backward(doubles({1, 2, 3})), "Mismatch in shape");
  EXPECT_ERROR(Tensor().backward(), "undefined");
  EXPECT_ERROR(grad({leaf({1})}, {doubles({1})}), "does not require grad");
}

TEST(Engine, DeepGraphRunsAndIsFreedWithoutRecursion) {
  constexpr int kDepth = 100000;
  const Tensor x = leaf({1});
  for (const bool run : {false, true}) {
    Tensor y = x;
    for (int i = 0; i < kDepth; ++i) y = y + x;
    if (run) y.backward();
  }
  EXPECT_EQ(elements(x.grad()), Doubles{kDepth + 1});
}

TEST(Engine, ThreadsShareALeafWithoutLosingGradients) {
  const Tensor w = leaf(Doubles(33, 1));
  std::vector<std::thread> threads;
  for (int k = 1; k <= 3; ++k) {
    threads.emplace_back([&w, k] {
      for (int i = 0; i < 200; ++i) (w * k).sum().backward();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(elements(w.grad()), Doubles(33, 1200));
}

TEST(GradMode, GuardsNestAndBelongToTheirThread) {
  const Tensor x = leaf({1});
  {
    const torch::NoGradGuard off;
    EXPECT_FALSE((x * 2).requires_grad());
    std::thread([&] { EXPECT_TRUE((x * 2).requires_grad()); }).join();
    const torch::AutoGradMode on(true);
    EXPECT_TRUE((x * 2).requires_grad());
  }
  EXPECT_TRUE(torch::autograd::GradMode::is_enabled());
}

}  // namespace
