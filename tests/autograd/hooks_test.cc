#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::ElementsAre;

TEST(NodeHooks, RunAroundTheNodeAfterTheTensorsHooks) {
  const Tensor x = leaf({1, 2}), w = leaf({10}), y = x * w;
  std::vector<Doubles> seen;
  y.grad_fn()->add_post_hook([&](const variable_list& sent, const variable_list& received) {
    seen.insert(seen.end(), {elements(received[0]), elements(sent[0]), elements(sent[1])});
    return variable_list{sent[0] + 1, sent[1]};
  });
  y.grad_fn()->add_pre_hook([&](const variable_list& grads) {
    seen.push_back(elements(grads[0]));
    return variable_list{grads[0] * 3};
  });
  y.register_hook([](const Tensor& grad) { return grad * 2; });
  y.retain_grad();
  y.sum().backward();
  EXPECT_EQ(seen, (std::vector<Doubles>{{2, 2}, {6, 6}, {60, 60}, {18}}));
  EXPECT_THAT(elements(y.grad()), ElementsAre(2, 2));
  EXPECT_THAT(elements(x.grad()), ElementsAre(61, 61));
}

TEST(NodeHooks, OnAnAccumulatorSeeTheUpdatedGradientUntilRemoved) {
  const Tensor x = leaf({1});
  Doubles seen;
  const auto accumulator = impl::grad_accumulator(x);
  const uintptr_t key = accumulator->add_post_hook(std::make_unique<utils::LambdaPostHook>(
      [&](const variable_list& outputs, const variable_list&) {
        seen.push_back(x.grad().item<double>());
        return outputs;
      }));
  for (int step = 0; step < 2; ++step) (x * 3).backward();
  grad({x * 3}, {x});
  EXPECT_TRUE(accumulator->del_post_hook(key));
  EXPECT_FALSE(accumulator->del_post_hook(key));
  (x * 3).backward();
  EXPECT_THAT(seen, ElementsAre(3, 6));
}

TEST(NodeHooks, MustKeepTheNumberAndSizesOfGradients) {
  const auto with = [](const auto& attach) {
    const Tensor y = leaf({1, 2}).exp();
    attach(*y.grad_fn());
    y.sum().backward();
  };
  const auto none = [](const auto&...) { return variable_list{}; };
  const auto long_one = [](const auto&...) { return variable_list{doubles({1, 2, 3})}; };
  EXPECT_ERROR(with([&](Node& n) { n.add_pre_hook(none); }), "incorrect number");
  EXPECT_ERROR(with([&](Node& n) { n.add_post_hook(none); }), "incorrect number");
  EXPECT_ERROR(with([&](Node& n) { n.add_pre_hook(long_one); }), "changed the size");
  EXPECT_ERROR(with([&](Node& n) { n.add_post_hook(long_one); }), "invalid gradient");
}

TEST(Hooks, WriteToTheGradientReachesNoOtherTensor) {
  const auto check = [](const auto& attach) {
    const Tensor a = leaf({0, 0}), b = leaf({0, 0}), seed = doubles({1, 2});
    const Tensor early = b * 1, late = a * 1;
    attach(late);
    (early + late).backward(seed);
    EXPECT_THAT(elements(a.grad()), ElementsAre(5, 10));
    EXPECT_THAT(elements(b.grad()), ElementsAre(1, 2));
    EXPECT_THAT(elements(seed), ElementsAre(1, 2));
  };
  check([](const Tensor& t) { t.register_hook([](const Tensor& grad) { grad.mul_(5); }); });
  check([](const Tensor& t) {
    t.grad_fn()->add_pre_hook([](const variable_list& g) { return variable_list{g[0].mul_(5)}; });
  });
}

TEST(Node, CanBeCalledAndWalked) {
  const Tensor x = leaf({2}), y = x * doubles({5});
  const edge_list& edges = y.grad_fn()->next_edges();
  ASSERT_EQ(edges.size(), 2);
  EXPECT_EQ(edges[0].function, impl::grad_accumulator(x));
  EXPECT_FALSE(edges[1].is_valid());
  EXPECT_THAT(elements((*y.grad_fn())({doubles({3})})[0]), ElementsAre(15));
  EXPECT_ERROR((*y.grad_fn())({}), "takes 1 gradients");
}

TEST(Node, OfALinearLayerIsNamedAsInLibTorch) {
  torch::nn::Linear layer(2, 3);
  const Tensor y = layer(torch::ones({4, 2}));
  EXPECT_EQ(y.grad_fn()->name(), "AddmmBackward0");
  EXPECT_EQ(y.grad_fn()->next_edge(0).function, impl::grad_accumulator(layer->bias));
  EXPECT_EQ(torch::linear(y, torch::ones({1, 3})).grad_fn()->name(), "MmBackward0");
}

TEST(SavedTensorsHooks, KeepAnyTypeForAsLongAsTheGraphNeedsIt) {
  const Tensor x = leaf({3, 4});
  std::vector<std::weak_ptr<Doubles>> packs;
  Tensor y;
  {
    const SavedTensorsHooks hooks(
        [&](const Tensor& t) {
          auto values = std::make_shared<Doubles>(elements(t));
          packs.push_back(values);
          return std::make_unique<std::shared_ptr<Doubles>>(values);
        },
        [](const auto& packed) { return doubles(**packed); });
    y = x.pow(3);
  }
  y = (y * y).sum();
  ASSERT_EQ(packs.size(), 1);
  EXPECT_THAT(elements(grad({grad({y}, {x}, {}, {}, true)[0].sum()}, {x}, {}, true)[0]),
              ElementsAre(30 * 81, 30 * 256));
  EXPECT_FALSE(packs[0].expired());
  y.backward();
  EXPECT_TRUE(packs[0].expired());
}

TEST(SavedTensorsHooks, WhatComesBackIsChecked) {
  const auto same = [](const Tensor& t) { return t; };
  const SavedTensorsHooks outer(same, same);
  const Tensor overwritten = leaf({1}).exp();
  overwritten.detach().add_(1);
  EXPECT_ERROR(overwritten.backward(), "modified by an inplace");
  const SavedTensorsHooks inner([](const Tensor& t) { return t.to(torch::kHalf); }, same);
  EXPECT_ERROR(leaf({1}).exp().backward(), "as Double[1] on cpu but came back as Half[1]");
}

TEST(SavedTensors, AreFreedAsBackwardPassesThem) {
  bool freed = false;
  double number = 2;
  const Tensor early = leaf({1}) * 1;
  early.register_hook([&](const Tensor&) { EXPECT_TRUE(freed); });
  const Tensor late =
      early * torch::from_blob(&number, {1}, [&](void*) { freed = true; }, torch::kDouble);
  EXPECT_FALSE(freed);
  late.backward();
}

}  // namespace
