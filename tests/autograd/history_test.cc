#include <cmath>
#include <functional>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::autograd::grad;

TEST(History, NamesNodesAsLibTorchDoes) {
  const Tensor x = leaf({1});
  const Tensor y = x * doubles({2});
  EXPECT_TRUE(x.is_leaf());
  EXPECT_EQ(x.grad_fn(), nullptr);
  EXPECT_FALSE(y.is_leaf());
  EXPECT_EQ(y.grad_fn()->name(), "MulBackward0");
  EXPECT_EQ(y.grad_fn()->next_edge(0).function->name(), "torch::autograd::AccumulateGrad");
  EXPECT_FALSE(y.grad_fn()->next_edge(1).is_valid());
}

TEST(History, OnlyFloatingTensorsRequireGrad) {
  EXPECT_ERROR(longs({1}).requires_grad_(), "floating point");
  EXPECT_FALSE(leaf({1}).to(torch::kLong).requires_grad());
  EXPECT_FALSE(longs({1}).copy_(leaf({1})).requires_grad());
  EXPECT_ERROR((leaf({1}) * 2).requires_grad_(false), "leaf variables");
}

TEST(History, FrozenLeafGetsNoGradientFromAnEarlierGraph) {
  const Tensor x = leaf({1}), w = leaf({2});
  const Tensor y = x * w;
  w.requires_grad_(false);
  y.backward();
  EXPECT_EQ(elements(x.grad()), Doubles{2});
  EXPECT_FALSE(w.grad().defined());
}

TEST(History, SetDataKeepsHooksAndRefusesOldGraphs) {
  const Tensor x = leaf({1, 2});
  x.register_hook([](const Tensor& g) { return g * 10; });
  const Tensor old = x.sum();
  x.set_data(torch::ones({1}));
  EXPECT_ERROR(old.backward(), "changed its sizes");
  (x * 3).backward();
  EXPECT_EQ(x.grad().scalar_type(), torch::kFloat);
  EXPECT_EQ(elements(x.grad()), Doubles{30});
}

TEST(Versions, EveryAliasCanSpoilASavedValue) {
  const std::function<void(const Tensor&)> writers[] = {
      [](const Tensor& y) { y.select(0, 1).fill_(8); },
      [](const Tensor& y) { y.detach().add_(1); },
      [](Tensor y) { y.index_put_({longs({0})}, doubles({8})); },
      [](const Tensor& y) {
        Tensor out = y.detach();
        torch::add_out(out, doubles({1, 1}), doubles({2, 2}));
      },
  };
  for (const auto& write : writers) {
    const Tensor y = leaf({1, 2}).exp();
    const Tensor loss = y.sum();
    write(y);
    EXPECT_ERROR(loss.backward(), "saved for ExpBackward0, has been modified by an inplace");
  }
}

TEST(Versions, DataHasACounterOfItsOwn) {
  const Tensor x = doubles({1});
  x.data().add_(1);
  EXPECT_EQ(x._version(), 0);
  x.detach().add_(1);
  EXPECT_EQ(x._version(), 1);
  EXPECT_EQ(elements(x), Doubles{3});
}

TEST(InPlace, UsesTheValueFromBeforeTheWrite) {
  const Tensor x = leaf({3, -4}), w = leaf({5, 7});
  (x * 1).mul_(w).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{5, 7}));
  EXPECT_EQ(elements(w.grad()), (Doubles{3, -4}));
}

TEST(InPlace, OverwritingCutsTheGradient) {
  const Tensor x = leaf({1, 2});
  ((x * 2).uniform_() + (x * 2).eq_(2) + x).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{1, 1}));
}

TEST(InPlace, RefusesLeavesAndTheirViewsAndChangesNothing) {
  const Tensor x = leaf({1, 2});
  EXPECT_ERROR(x.add_(1), "a leaf Variable that requires grad");
  EXPECT_ERROR(x[0].add_(1), "a view of a leaf Variable");
  Tensor out = doubles({0, 0});
  EXPECT_ERROR(torch::add_out(out, x, x), "out=");
  EXPECT_EQ(elements(x), (Doubles{1, 2}));
  const torch::NoGradGuard off;
  x[0].add_(1);
  EXPECT_EQ(elements(x), (Doubles{2, 2}));
  EXPECT_TRUE(x.is_leaf());
}

TEST(InPlace, TensorThatItsOwnHistorySavedIsStillFreed) {
  const Tensor w = leaf({2});
  bool freed = false;
  double value = 1;
  {
    const Tensor x = torch::from_blob(&value, {1}, [&](void*) { freed = true; }, torch::kDouble);
    x.add_(x * w);
  }
  EXPECT_TRUE(freed);
}

TEST(Views, WriteThroughSliceReachesBaseGradient) {
  const Tensor x = leaf({1, 2, 3, 4, 5, 6}), w = leaf({10, 100});
  const Tensor base = x.view({2, 3}).t() * 1;
  base.slice(0, 1, 3).select(1, 1).mul_(w);
  (base * (counting({3, 2}) + 1)).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{1, 3, 5, 2, 40, 600}));
  EXPECT_EQ(elements(w.grad()), (Doubles{20, 36}));
}

TEST(Views, SiblingsFollowAWriteToAConstantBase) {
  const Tensor base = doubles({1, 2, 3}), w = leaf({5});
  const Tensor sibling = base.slice(0, 1).expand({2, 2});
  EXPECT_FALSE(sibling.requires_grad());
  base.slice(0, 0, 2).mul_(w);
  sibling.sum().backward();
  EXPECT_EQ(elements(w.grad()), Doubles{4});
}

TEST(Views, WriteToAPieceOfChunkIsDifferentiated) {
  const Tensor x = leaf({1, 2, 3, 4});
  const Tensor base = x * 1;
  const auto pieces = base.chunk(2);
  pieces[1].mul_(7);
  (pieces[0] * pieces[1]).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{21, 28, 7, 14}));
}

TEST(Views, WriteThroughAViewHasASecondDerivative) {
  const Tensor x = leaf({0.5, 2});
  const Tensor base = x * x;
  base[0].exp_();
  const Tensor first = grad({base.sum()}, {x}, {}, {}, true)[0];
  const Tensor second = grad({first.sum() + base.sum()}, {x})[0];
  EXPECT_NEAR(elements(second)[0], (3 + 1) * std::exp(0.25), 1e-12);
  EXPECT_EQ(elements(second)[1], 2 + 4);
}

TEST(Views, ViewOfAParameterSurvivesItsUpdate) {
  const Tensor w = leaf({1, 2, 3});
  const Tensor tail = w.slice(0, 1);
  w.detach().mul_(2);
  (tail * tail).sum().backward();
  EXPECT_EQ(elements(w.grad()), (Doubles{0, 8, 12}));
}

TEST(Views, ViewOfALeafThatIsAViewSurvivesItsUpdate) {
  const Tensor w = counting({4}).view({2, 2}).requires_grad_();
  const Tensor row = w[1];
  w.detach().add_(1);
  row.sum().backward();
  EXPECT_EQ(elements(w.grad()), (Doubles{0, 0, 1, 1}));
}

TEST(Views, ViewMadeWithoutGradModeRefusesWrites) {
  const Tensor base = leaf({1, 2}) * 1;
  Tensor quiet;
  {
    const torch::NoGradGuard off;
    quiet = base.slice(0, 0, 1);
  }
  EXPECT_ERROR(quiet.mul_(2), "created in no_grad mode");
  base.mul_(2);
  EXPECT_ERROR(quiet * 2, "has been modified inplace");
}

TEST(Views, InPlaceViewOpsKeepTheGradient) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 1;
  const Tensor second = y[1];
  y.unsqueeze_(0).t_();
  ((y * doubles({3, 5}).view({2, 1})).sum() + second).backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{3, 6}));
}

TEST(Views, WriteThroughANegatedViewFlipsTheSign) {
  const Tensor x = leaf({1, 2}), w = leaf({10});
  const Tensor base = x * 1;
  const Tensor negated = base._neg_view();
  negated[0].add_(w[0]);
  EXPECT_EQ(elements(base), (Doubles{-9, 2}));
  (negated * doubles({2, 3})).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{-2, -3}));
  EXPECT_EQ(elements(w.grad()), Doubles{2});
}

TEST(Hooks, StayWithTheirValueWhileRetainGradFollowsTheTensor) {
  const Tensor x = leaf({1});
  const Tensor y = x * 1;
  Tensor early, late;
  y.register_hook([&](const Tensor& g) { early = g.clone(); });
  y.retain_grad();
  y.mul_(5);
  y.register_hook([&](const Tensor& g) { late = g.clone(); });
  (y * 3).backward();
  EXPECT_EQ(elements(torch::cat({early, late, y.grad(), x.grad()})), (Doubles{15, 3, 3, 15}));
}

TEST(Hooks, MayRemoveThemselves) {
  const Tensor x = leaf({1});
  unsigned id = 0;
  id = x.register_hook([&, factor = doubles({10})](const Tensor& g) {
    x.remove_hook(id);
    return g * factor;
  });
  (x * 2).backward();
  (x * 2).backward();
  EXPECT_EQ(elements(x.grad()), Doubles{22});
  EXPECT_ERROR(x.remove_hook(id + 1), "no hook");
}

TEST(Hooks, MustKeepTheSizes) {
  const Tensor x = leaf({1, 2});
  x.register_hook([](const Tensor& g) { return g.sum(); });
  EXPECT_ERROR(x.sum().backward(), "changed the size");
}

TEST(Views, StayViewsWhenToldNotToRequireGrad) {
  const Tensor base = doubles({0, 0, 0}), view = base.slice(0, 0, 2), w = leaf({1, 2});
  view.requires_grad_(false).copy_(w);
  base.sum().backward();
  EXPECT_EQ(elements(w.grad()), (Doubles{1, 1}));
}

TEST(Views, NeverKeepAHistoryThatAWriteHasOutdated) {
  const auto after = [](const auto& step) {
    const Tensor x = leaf({1, 2}), base = x * 1, view = base.slice(0, 0, 1);
    base.mul_(3);
    step(base, view);
    (view.sum() + (x * 0).sum()).backward();
    return elements(x.grad());
  };
  EXPECT_EQ(after([](auto, auto view) { view.set_data(view.data().clone()); }), (Doubles{3, 0}));
  EXPECT_EQ(after([](auto base, auto) { base.detach_(); }), (Doubles{0, 0}));
  EXPECT_ERROR(after([](auto base, auto) { base.set_data(base.data().clone()); }),
               "history is lost");
}

TEST(Views, ExpandedAndStridedOnesFollowWrites) {
  const Tensor x = leaf({1, 2, 3}), base = x * 1;
  const Tensor wide = base.expand({2, 3}), windows = base.as_strided({2, 2}, {1, 1});
  wide[1].slice(0, 1, 2).mul_(10);
  windows[1][1].mul_(100);
  (wide.sum() + windows.sum()).backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{3, 40, 300}));
}

TEST(History, SetDataMayChangeTheStridesBeforeBackward) {
  const Tensor x = counting({2, 2}).requires_grad_(), y = (x * counting({2, 2})).sum();
  x.set_data(x.data().t().contiguous().t());
  y.backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 1, 2, 3}));
  EXPECT_EQ(x.grad().strides(), x.strides());
}

}  // namespace
