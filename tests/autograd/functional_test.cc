#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::ElementsAre;

const auto kCubes = [](const Tensor& x) { return x.pow(3).sum() + x[0] * x[1]; };

TEST(Functional, ProductsWithTheJacobian) {
  const auto f = [](const auto& x) { return torch::stack({x[0] * x[1], x[0] + x[1], x[1]}); };
  const Tensor x = doubles({2, 3});
  const auto [value, forward] = jvp(f, x, doubles({1, 10}));
  EXPECT_THAT(elements(value), ElementsAre(6, 5, 3));
  EXPECT_THAT(elements(forward), ElementsAre(23, 11, 10));
  const auto [same, backward] = vjp(f, x, doubles({1, 10, 100}));
  EXPECT_THAT(elements(same), ElementsAre(6, 5, 3));
  EXPECT_THAT(elements(backward), ElementsAre(13, 112));
  EXPECT_THAT(elements(vjp(kCubes, x).second), ElementsAre(15, 29));
  EXPECT_FALSE(x.requires_grad() || same.requires_grad() || backward.requires_grad());
}

TEST(Functional, JacobianHasTheOutputsDimensionsAndThenTheInputs) {
  const Tensor matrix = counting({3, 2});
  for (const auto strategy :
       {functional::Strategy::kReverseMode, functional::Strategy::kForwardMode}) {
    const auto f = [&](const Tensor& x) { return matrix.mv(x.flatten()); };
    const Tensor result = jacobian(f, counting({1, 2}), strategy);
    EXPECT_EQ(result.sizes(), torch::IntArrayRef({3, 1, 2}));
    EXPECT_EQ(elements(result), elements(matrix));

    const auto g = [](const Tensor& a, const Tensor& b) { return variable_list{a * b, b.sum()}; };
    const auto blocks = jacobian(g, {doubles({2}), doubles({3, 4})}, strategy);
    EXPECT_THAT(elements(blocks[0][0]), ElementsAre(3, 4));
    EXPECT_THAT(elements(blocks[0][1]), ElementsAre(2, 0, 0, 2));
    EXPECT_THAT(elements(blocks[1][0]), ElementsAre(0));
    EXPECT_THAT(elements(blocks[1][1]), ElementsAre(1, 1));

    const auto h = [](const Tensor& x) { return x.sum(0); };
    EXPECT_EQ(jacobian(h, counting({0, 2}), strategy).sizes(), torch::IntArrayRef({2, 0, 2}));
  }
}

TEST(Functional, HessianAndItsProducts) {
  const Tensor x = doubles({2, 3});
  EXPECT_THAT(elements(hessian(kCubes, x)), ElementsAre(12, 1, 1, 18));
  const auto [value, product] = hvp(kCubes, x, doubles({1, 10}));
  EXPECT_THAT(elements(value), ElementsAre(41));
  EXPECT_THAT(elements(product), ElementsAre(22, 181));
  EXPECT_FALSE(value.requires_grad() || product.requires_grad());
  EXPECT_THAT(elements(hessian([](const Tensor& t) { return t.sum(); }, x)),
              ElementsAre(0, 0, 0, 0));

  const auto f = [](const variable_list& v) { return (v[0] * v[0] * v[1]).sum(); };
  const auto blocks = hessian(f, {doubles({2}), doubles({3})});
  EXPECT_THAT(elements(torch::cat({blocks[0][0], blocks[0][1], blocks[1][0], blocks[1][1]})),
              ElementsAre(6, 4, 4, 0));
}

TEST(Functional, ResultsCanBeDifferentiatedByWhatTheFunctionCaptures) {
  const Tensor weight = leaf({5}), x = doubles({2}), one = doubles({1});
  const auto f = [&](const Tensor& t) { return (weight * t.pow(3)).sum(); };
  const auto by_weight = [&](const Tensor& y) { return elements(grad({y.sum()}, {weight})[0]); };
  EXPECT_THAT(by_weight(jvp(f, x, one).second), ElementsAre(12));
  EXPECT_THAT(by_weight(vjp(f, x).second), ElementsAre(12));
  EXPECT_THAT(by_weight(jacobian(f, x)), ElementsAre(12));
  EXPECT_THAT(by_weight(hessian(f, x) * 2), ElementsAre(24));
  EXPECT_THAT(by_weight(hvp(f, x, one).second), ElementsAre(12));
  EXPECT_FALSE(weight.grad().defined());
}

TEST(Functional, EveryPairOfModesNests) {
  const Tensor x = doubles({2, 3}), v = doubles({1, 0});
  const auto gradient = [](const Tensor& t) { return vjp(kCubes, t).second; };
  const auto slope = [&](const Tensor& t) { return jvp(kCubes, t, v).second; };
  EXPECT_THAT(elements(jvp(gradient, x, v).second), ElementsAre(12, 1));
  EXPECT_THAT(elements(vjp(gradient, x, v).second), ElementsAre(12, 1));
  EXPECT_THAT(elements(vjp(slope, x).second), ElementsAre(12, 1));
  EXPECT_THAT(elements(jvp(slope, x, v).second), ElementsAre(12));
  const auto second = [](const Tensor& t) { return hessian(kCubes, t); };
  EXPECT_THAT(elements(jacobian(second, x)), ElementsAre(6, 0, 0, 0, 0, 0, 0, 6));
}

TEST(Functional, InputsAreKeptApartFromCapturesAndWrites) {
  const Tensor x = leaf({3});
  const auto f = [&](const Tensor& a, const Tensor& b) { return a.mul_(2) * x + b; };
  const variable_list grads = vjp(f, {x, x}).second;
  EXPECT_THAT(elements(torch::cat(grads)), ElementsAre(6, 1));
  EXPECT_THAT(elements(x), ElementsAre(3));
}

TEST(Functional, WorkWithoutGradModeAndKeepNoGraph) {
  const Tensor weight = leaf({5});
  const auto f = [&](const Tensor& t) { return (weight * t * t).sum(); };
  const auto check = [&] {
    const Tensor x = doubles({2});
    for (const Tensor& result : {jacobian(f, x), hessian(f, x) * 2, jvp(f, x, x / 2).second}) {
      EXPECT_THAT(elements(result), ElementsAre(20));
      EXPECT_FALSE(result.requires_grad());
    }
  };
  const torch::NoGradGuard no_grad;
  check();
  const torch::InferenceMode inference;
  check();
}

TEST(Functional, MisfitsAreErrors) {
  const Tensor x = doubles({2, 3});
  const auto twice = [](const Tensor& t) { return t * 2; };
  EXPECT_ERROR(jvp(twice, x, doubles({1})), "input 0 has sizes [2] but its vector has [1]");
  EXPECT_ERROR(vjp(twice, x), "its vector is undefined");
  EXPECT_ERROR(hessian(twice, x), "one tensor of one element");
  EXPECT_ERROR(jacobian(twice, longs({1})), "has no derivatives");
  EXPECT_ERROR(jacobian(twice, {x, x}), "takes 1 tensors, but got 2");
  EXPECT_ERROR(jacobian([](const Tensor&) { return Tensor(); }, x), "undefined tensor");
}

}  // namespace
