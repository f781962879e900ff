#include "taper/aten/core/cpu_allocator.h"

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
namespace nn = torch::nn;
using testing::ElementsAre;

// Returns the gradients of a step that `wrap` runs the model for, and the random number after it.
template <class Wrap>
std::vector<Doubles> train_step(const Wrap& wrap) {
  torch::manual_seed(3);
  nn::Sequential model(nn::Linear(4, 8), nn::BatchNorm1d(8), nn::Dropout(0.5), nn::Tanh());
  const torch::Generator own = at::detail::createCPUGenerator(5);
  const auto block = [&](const Tensor& x) { return model->forward(x) * torch::rand({8}, own); };
  const Tensor y = wrap(block, torch::randn({6, 4}));
  const Tensor between = torch::rand({1});
  y.square().sum().backward();
  std::vector<Doubles> state = {elements(between), elements(torch::rand({1})),
                                elements(torch::rand({1}, own))};
  for (const Tensor& parameter : model->parameters()) state.push_back(elements(parameter.grad()));
  for (const Tensor& buffer : model->buffers()) state.push_back(elements(buffer));
  return state;
}

TEST(Checkpoint, GivesTheSameGradientsStatisticsAndRandomStreams) {
  const auto plain = train_step([](const auto& f, const Tensor& x) { return f(x); });
  EXPECT_EQ(train_step([](const auto& f, const Tensor& x) { return checkpoint(f, x); }), plain);
  const auto nested = [](const auto& f, const Tensor& x) {
    return checkpoint([f](const Tensor& t) { return checkpoint(f, t * 1); }, x);
  };
  EXPECT_EQ(train_step(nested), plain);
}

TEST(Checkpoint, KeepsOnlyItsInputsAndRunsAgainOncePerPass) {
  int calls = 0, packed = 0;
  const auto f = [&](const Tensor& a, const Tensor& b) {
    ++calls;
    return variable_list{(a * b).sin().sin(), a.exp()};
  };
  const Tensor a = leaf({0}), b = leaf({3});
  const SavedTensorsHooks counting_hooks([&](const Tensor& t) { return ++packed, t; },
                                         [](const Tensor& t) { return t; });
  const variable_list y = checkpoint(f, a, b);
  EXPECT_EQ(packed, 2);
  const Tensor loss = y[0] + y[1];
  loss.backward({}, /*retain_graph=*/true);
  EXPECT_EQ(calls, 2);
  loss.backward();
  EXPECT_EQ(calls, 3);
  EXPECT_THAT(elements(a.grad()), ElementsAre(8));
  EXPECT_ERROR(loss.backward(), "a second time");
}

TEST(Checkpoint, CutsThePeakMemoryOfADeepNetwork) {
  if (!c10::pool::kCachesMemory) GTEST_SKIP() << "the allocator keeps no figures under sanitizers";
  const auto peak = [](bool checkpoints, bool retain_graph) {
    const auto layers = [](Tensor x) {
      for (int i = 0; i < 8; ++i) x = x.tanh();
      return x;
    };
    const Tensor input = torch::ones({4096}).requires_grad_();
    c10::cpu_cache::empty_cache();
    const size_t before = c10::cpu_cache::stats().live_bytes;
    Tensor x = input;
    for (int i = 0; i < 8; ++i) x = checkpoints ? checkpoint(layers, x) : layers(x);
    x.sum().backward({}, retain_graph);
    return c10::cpu_cache::stats().peak_live_bytes - before;
  };
  EXPECT_LT(3 * peak(true, false), peak(false, false));
  EXPECT_LT(3 * peak(true, true), peak(false, true));
}

TEST(Checkpoint, HasHigherAndForwardDerivatives) {
  const auto f = [](const variable_list& x) {
    return checkpoint([](const variable_list& v) { return (v[0] * v[1]).tanh().exp(); }, x);
  };
  const variable_list x = {leaf({0.3, -0.7}), leaf({1.1})};
  EXPECT_TRUE(gradcheck(f, x, GradcheckOptions().check_forward_ad(true)));
  EXPECT_TRUE(gradgradcheck(f, x));
}

TEST(Checkpoint, FunctionMayDifferentiateOnItsOwn) {
  const auto slopes = [](const Tensor& x) {
    const auto cube = [](const Tensor& t) { return t.pow(3).sum(); };
    return grad({cube(x)}, {x}, {}, {}, true)[0] + jvp(cube, x, x.detach()).second;
  };
  const Tensor x = leaf({2});
  checkpoint(slopes, x).backward();
  EXPECT_THAT(elements(x.grad()), ElementsAre(12 + 24));
}

TEST(Checkpoint, AnyChangeBeforeBackwardIsAnError) {
  const auto after = [](const auto& change) {
    const Tensor x = leaf({1, 2}), weight = leaf({3}), bias = leaf({0.5});
    nn::Dropout dropout(0.01);
    const Tensor y =
        checkpoint([&](const Tensor& t) { return dropout((t * weight + bias).sin()); }, x);
    change(x.detach(), weight.detach(), bias.detach(), dropout);
    return error_of([&] { y.sum().backward(); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(after([](auto x, auto, auto, auto) { x.add_(1); }), HasSubstr("inplace"));
  EXPECT_THAT(after([](auto, auto weight, auto, auto) { weight.add_(1); }),
              HasSubstr("other results"));
  EXPECT_THAT(after([](auto, auto, auto bias, auto) { bias.add_(1); }), HasSubstr("other results"));
  EXPECT_THAT(after([](auto, auto, auto, auto m) { m->eval(); }), HasSubstr("other results"));
  EXPECT_ERROR(checkpoint([](const Tensor& t) { return t.relu_(); }, leaf({1}) * 1),
               "written to its input");
}

TEST(Checkpoint, LongChainIsFreedWithoutRecursion) {
  const Tensor x = leaf({0});
  Tensor y = x;
  for (int i = 0; i < 50000; ++i) y = checkpoint([](const Tensor& t) { return t.sin(); }, y);
  y.backward({}, /*retain_graph=*/true);
  EXPECT_THAT(elements(x.grad()), ElementsAre(1));
}

TEST(Checkpoint, NoticesASmallChangeToOneColumn) {
  const Tensor x = torch::ones({256, 3}).requires_grad_(), bias = torch::zeros({3});
  const Tensor y = checkpoint([&](const Tensor& t) { return (t + bias).sin() * 1e-6; }, x);
  bias[1].fill_(1e-3);
  EXPECT_ERROR(y.sum().backward(), "other results");
}

TEST(Checkpoint, SurvivesFreezingBetweenTheRunsAndHooksItsInputOnce) {
  const Tensor x = leaf({1}), a = leaf({2}), b = doubles({5});
  const auto f = [&](const Tensor& t) {
    t.register_hook([](const Tensor& grad) { return grad * 3; });
    return t * a * b;
  };
  const Tensor y = checkpoint(f, x);
  a.requires_grad_(false);
  b.requires_grad_(true);
  y.backward();
  EXPECT_THAT(elements(x.grad()), ElementsAre(30));
}

}  // namespace
