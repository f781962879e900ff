#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

TEST(ForwardMode, CarriesTheProductRuleWithoutAGraph) {
  const DualLevel level;
  const Tensor x = level.make_dual(doubles({2, 3}), doubles({1, 10}));
  const Tensor y = x * x + doubles({5, 5}) * x;
  EXPECT_THAT(elements(level.tangent(y)), ElementsAre(9, 110));
  EXPECT_FALSE(y.requires_grad() || level.tangent(y).requires_grad());
  EXPECT_FALSE(level.tangent(y.detach()).defined());
  EXPECT_FALSE(level.tangent(y > 0).defined());
}

TEST(ForwardMode, GoesOnUnderNoGrad) {
  const torch::NoGradGuard no_grad;
  const DualLevel level;
  const Tensor y = level.make_dual(leaf({2}), doubles({1})).pow(3);
  EXPECT_THAT(elements(level.tangent(y)), ElementsAre(12));
  EXPECT_FALSE(y.requires_grad());
}

TEST(ForwardMode, WriteThroughAViewReachesTheBaseAndItsOtherViews) {
  const DualLevel level;
  const Tensor base = counting({2, 2}), column = base.select(1, 1);
  base[0].mul_(level.make_dual(doubles({3, 4}), doubles({10, 100})));
  EXPECT_THAT(elements(level.tangent(base)), ElementsAre(0, 100, 0, 0));
  EXPECT_THAT(elements(level.tangent(column)), ElementsAre(100, 0));
  const Tensor earlier = level.tangent(base);
  column.fill_(1);
  EXPECT_THAT(elements(level.tangent(base)), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(elements(earlier), ElementsAre(0, 100, 0, 0));
}

TEST(ForwardMode, LeavesTheCallersTensorsAlone) {
  const Tensor primal = doubles({1, 2}), tangent = doubles({3, 4});
  const DualLevel level;
  const Tensor dual = level.make_dual(primal, tangent).mul_(2);
  EXPECT_THAT(elements(level.tangent(dual)), ElementsAre(6, 8));
  EXPECT_THAT(elements(primal), ElementsAre(1, 2));
  EXPECT_THAT(elements(tangent), ElementsAre(3, 4));
  EXPECT_FALSE(level.tangent(primal).defined());
}

TEST(ForwardMode, ParametersCanHaveTangentsUntilTheLevelEnds) {
  torch::nn::Linear layer(2, 1);
  torch::optim::SGD optimizer(layer->parameters(), 0.1);
  const Tensor x = torch::tensor({3.0, 4.0});
  layer(x).backward();
  {
    const DualLevel level;
    level.set_tangent(layer->weight, torch::tensor({{1.0, 10.0}}));
    EXPECT_THAT(elements(level.tangent(layer(x))), ElementsAre(43));
    EXPECT_ERROR(optimizer.step(), "not differentiable");
  }
  const DualLevel later;
  EXPECT_FALSE(later.tangent(layer(x)).defined());
  EXPECT_NO_THROW(optimizer.step());
}

TEST(ForwardMode, NestedLevelsDoNotConfuseTheirDirections) {
  // The inner derivative of x + y by y is 1, whatever x is.
  const auto f = [](const Tensor& x) {
    return x * jvp([&](const Tensor& y) { return x + y; }, x, doubles({1})).second;
  };
  EXPECT_THAT(elements(jvp(f, doubles({5}), doubles({1})).second), ElementsAre(1));
}

TEST(ForwardMode, NestsToTheThirdDerivative) {
  const auto derivative = [](auto f) {
    return [f](const Tensor& x) { return jvp(f, x, torch::ones_like(x)).second; };
  };
  const auto f = [](const Tensor& x) { return (2 * x).exp(); };
  EXPECT_THAT(elements(derivative(derivative(derivative(f)))(doubles({0, 1}))),
              Pointwise(DoubleNear(1e-12), {8.0, 8 * std::exp(2)}));
}

TEST(ForwardMode, TangentThatItsNodeSavedIsFreedWithTheLevel) {
  bool freed = false;
  {
    double number = 1;
    const Tensor watched =
        torch::from_blob(&number, {1}, [&](void*) { freed = true; }, torch::kDouble);
    const DualLevel level;
    const Tensor y = (level.make_dual(leaf({1}), doubles({1})) * watched).exp();
    EXPECT_TRUE(level.tangent(y).requires_grad());
  }
  EXPECT_TRUE(freed);
}

TEST(ForwardMode, TakesLibTorchsSpelling) {
  const uint64_t level = forward_ad::enter_dual_level();
  const Tensor y = torch::_make_dual(doubles({3}), doubles({2}), level).square();
  const auto [primal, tangent] = torch::_unpack_dual(y, level);
  EXPECT_THAT(elements(primal), ElementsAre(9));
  EXPECT_THAT(elements(tangent), ElementsAre(12));
  EXPECT_FALSE(primal._fw_grad(level).defined());
  EXPECT_ERROR(forward_ad::exit_dual_level(level + 1), "not the last");
  forward_ad::exit_dual_level(level);
  EXPECT_FALSE(y._fw_grad(level).defined());
  EXPECT_ERROR(torch::_make_dual(y, y, level), "no dual level 0");
}

TEST(ForwardMode, RefusesWhatWouldLoseATangent) {
  const DualLevel level;
  const Tensor x = level.make_dual(doubles({1, 2}), doubles({1, 1}));
  Tensor out = doubles({0, 0});
  EXPECT_ERROR(torch::add_out(out, x, x), "out=");
  EXPECT_ERROR(torch::matmul_out(out, x.outer(x), x), "out=");
  EXPECT_ERROR(torch::nll_loss(out, longs({0})[0], x), "argument 'weight'");
  EXPECT_ERROR(level.make_dual(x, doubles({1})), "needs a tangent of the same");
  EXPECT_ERROR(level.make_dual(longs({1}), doubles({1})), "only floating");
}

struct Exp : Function<Exp> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, double rate) {
    const Tensor y = (x * rate).exp();
    ctx->save_for_backward({y});
    ctx->saved_data["rate"] = rate;
    return y;
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& grads) {
    if (!ctx->needs_input_grad(0)) return {Tensor(), Tensor()};
    return {grads[0] * ctx->get_saved_variables()[0] * ctx->saved_data["rate"].toDouble(),
            Tensor()};
  }
};

struct Reversal : Function<Reversal> {
  static Tensor forward(AutogradContext*, const Tensor& x) { return x.view_as(x); }
  static variable_list backward(AutogradContext*, variable_list grads) { return {-grads[0]}; }
};

// Its backward is out of autograd's sight, as a hand-written kernel's is.
struct Opaque : Function<Opaque> {
  static Tensor forward(AutogradContext*, const Tensor& x) { return x * 3; }
  static variable_list backward(AutogradContext*, variable_list grads) {
    return {grads[0].detach() * 3};
  }
};

struct OpaqueWithJvp : Function<OpaqueWithJvp> {
  static Tensor forward(AutogradContext*, const Tensor& x, const Tensor& y) { return x * 3 + y; }
  static variable_list backward(AutogradContext*, variable_list grads) {
    return {grads[0].detach() * 3, grads[0].detach()};
  }
  static variable_list jvp(AutogradContext*, variable_list tangents) {
    return {tangents[0] * 3 + tangents[1]};
  }
};

TEST(ForwardMode, CustomFunctionUsesItsBackwardOrItsJvp) {
  const DualLevel level;
  const Tensor x = level.make_dual(doubles({0}), doubles({5}));
  EXPECT_THAT(elements(level.tangent(Exp::apply(x, 2))), ElementsAre(10));
  EXPECT_THAT(elements(level.tangent(Reversal::apply(x))), ElementsAre(-5));
  EXPECT_THAT(elements(level.tangent(x)), ElementsAre(5));
  EXPECT_THAT(elements(level.tangent(OpaqueWithJvp::apply(x, doubles({1})))), ElementsAre(15));
  EXPECT_ERROR(Opaque::apply(x), "needs a jvp");
}

TEST(ForwardMode, GradientOfADualComputationHasATangent) {
  const Tensor x = leaf({0});
  const DualLevel level;
  Exp::apply(level.make_dual(x, doubles({5})), 2).backward();
  EXPECT_THAT(elements(level.tangent(x.grad())), ElementsAre(20));
}

TEST(ForwardMode, ViewThatBecomesALeafTakesItsTangentAlong) {
  const DualLevel level;
  const Tensor base = level.make_dual(doubles({1, 2, 3}), doubles({4, 5, 6}));
  const Tensor view = base.slice(0, 1, 3).requires_grad_();
  EXPECT_THAT(elements(level.tangent(view)), ElementsAre(5, 6));
  const DualLevel inner;
  inner.set_tangent(view, doubles({7, 8}));
  EXPECT_FALSE(inner.tangent(base * 2).defined());
}

}  // namespace
