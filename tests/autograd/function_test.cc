#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::autograd::AutogradContext;
using torch::autograd::Function;
using torch::autograd::grad;
using torch::autograd::variable_list;

struct ScaledProduct : Function<ScaledProduct> {
  static Tensor forward(AutogradContext* ctx, const Tensor& a, double scale, const Tensor& b) {
    ctx->save_for_backward({a, b});
    ctx->saved_data["scale"] = scale;
    return a * b * scale;
  }
  static variable_list backward(AutogradContext* ctx, variable_list grads) {
    const variable_list saved = ctx->get_saved_variables();
    const Tensor scaled = grads[0] * ctx->saved_data["scale"].toDouble();
    needed = {ctx->needs_input_grad(0), ctx->needs_input_grad(1)};
    return {scaled * saved[1], Tensor(), scaled * saved[0]};
  }
  static inline std::pair<bool, bool> needed;
};

TEST(Function, SavesTensorsAndNumbers) {
  const Tensor a = leaf({2, 3}), b = leaf({5});
  const Tensor y = ScaledProduct::apply(a, 10, b);
  EXPECT_THAT(y.grad_fn()->name(), testing::HasSubstr("ScaledProduct"));
  y.sum().backward();
  EXPECT_EQ(elements(a.grad()), (Doubles{50, 50}));
  EXPECT_EQ(elements(b.grad()), Doubles{50});
}

TEST(Function, KnowsWhichGradientsThisPassNeeds) {
  const Tensor a = leaf({2}), b = leaf({5});
  grad({ScaledProduct::apply(a, 1, b)}, {b});
  EXPECT_EQ(ScaledProduct::needed, std::pair(false, true));
}

TEST(Function, RecordsNothingWithoutGradients) {
  EXPECT_FALSE(ScaledProduct::apply(doubles({1}), 1, doubles({1})).requires_grad());
  const torch::NoGradGuard off;
  EXPECT_FALSE(ScaledProduct::apply(leaf({1}), 1, leaf({1})).requires_grad());
}

TEST(Function, ChecksTheVersionsOfWhatItSaved) {
  const Tensor b = doubles({5});
  const Tensor y = ScaledProduct::apply(leaf({2}), 1, b);
  b.add_(1);
  EXPECT_ERROR(y.backward(), "modified by an inplace operation");
}

TEST(Function, SavedInputsAndOutputsGiveSecondDerivatives) {
  struct ExpOfSquare : Function<ExpOfSquare> {
    static Tensor forward(AutogradContext* ctx, const Tensor& x) {
      Tensor y = (x * x).exp();
      ctx->save_for_backward({x, y});
      return y;
    }
    static variable_list backward(AutogradContext* ctx, variable_list grads) {
      const variable_list saved = ctx->get_saved_variables();
      return {grads[0] * 2 * saved[0] * saved[1]};
    }
  };
  const Tensor x = leaf({1});
  const Tensor first = grad({ExpOfSquare::apply(x)}, {x}, {}, {}, true)[0];
  EXPECT_NEAR(grad({first}, {x})[0].item<double>(), 6 * std::exp(1.0), 1e-12);
}

TEST(Function, UnusedOutputsGetZerosAndMarkedOnesNoHistory) {
  struct Three : Function<Three> {
    static variable_list forward(AutogradContext* ctx, const variable_list& xs) {
      const Tensor sign = xs[0].sign();
      ctx->mark_non_differentiable({sign});
      return {xs[0] * 2, sign, xs[1] * 3};
    }
    static variable_list backward(AutogradContext* /*ctx*/, variable_list grads) {
      return {grads[0] * 2, grads[2] * 3};
    }
  };
  const Tensor a = leaf({1}), b = leaf({1});
  const variable_list outputs = Three::apply(variable_list{a, b});
  EXPECT_FALSE(outputs[1].requires_grad());
  outputs[2].backward();
  EXPECT_EQ(elements(torch::cat({a.grad(), b.grad()})), (Doubles{0, 3}));
}

TEST(Function, ReturnedInputGoesThroughBackwardAndRefusesWrites) {
  struct Reverse : Function<Reverse> {
    static Tensor forward(AutogradContext* /*ctx*/, const Tensor& x) { return x; }
    static variable_list backward(AutogradContext* /*ctx*/, variable_list grads) {
      return {-grads[0]};
    }
  };
  const Tensor x = leaf({1});
  const Tensor y = Reverse::apply(x * 2);
  EXPECT_ERROR(y.add_(1), "custom Function");
  y.backward();
  EXPECT_EQ(elements(x.grad()), Doubles{-2});
}

TEST(Function, DirtyViewRebasesItsBase) {
  struct AddTwice : Function<AddTwice> {
    static Tensor forward(AutogradContext* ctx, const Tensor& term, const Tensor& sum) {
      ctx->mark_dirty({sum});
      return sum.mul_(3).add_(term, 2);
    }
    static variable_list backward(AutogradContext* /*ctx*/, variable_list grads) {
      return {grads[0] * 2, grads[0] * 3};
    }
  };
  const Tensor x = leaf({1, 2}), term = leaf({5});
  const Tensor base = x * 1;
  AddTwice::apply(term, base.slice(0, 1));
  base.sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{1, 3}));
  EXPECT_EQ(elements(term.grad()), Doubles{2});
}

TEST(Function, WrongGradientsAreErrors) {
  struct Returns : Function<Returns> {
    static Tensor forward(AutogradContext* ctx, const Tensor& x, int64_t count) {
      ctx->saved_data["count"] = count;
      return x * 1;
    }
    static variable_list backward(AutogradContext* ctx, variable_list /*grads*/) {
      variable_list results(ctx->saved_data["count"].toInt());
      results[0] = torch::ones({3});
      return results;
    }
  };
  EXPECT_ERROR(Returns::apply(leaf({1, 2}), 1).sum().backward(), "incorrect number of gradients");
  EXPECT_ERROR(Returns::apply(leaf({1, 2}), 2).sum().backward(), "invalid gradient");
}

TEST(Function, BackwardNestsDeeply) {
  struct Nest : Function<Nest> {
    static Tensor forward(AutogradContext* ctx, const Tensor& x, int64_t left) {
      ctx->saved_data["left"] = left;
      return x + 0;
    }
    static variable_list backward(AutogradContext* ctx, variable_list grads) {
      const int64_t left = ctx->saved_data["left"].toInt();
      if (left == 0) return {grads[0], Tensor()};
      const torch::AutoGradMode on(true);
      const Tensor inner = leaf({0});
      Nest::apply(inner, left - 1).backward(grads[0]);
      return {inner.grad() + 1, Tensor()};
    }
  };
  const Tensor x = leaf({0});
  Nest::apply(x, 3000).backward();
  EXPECT_EQ(elements(x.grad()), Doubles{3001});
}

// Differentiates a graph of its own, which it keeps among its saved tensors.
struct InnerGraph : Function<InnerGraph> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x) {
    const torch::AutoGradMode on(true);
    const Tensor inner = x.detach().requires_grad_(), y = inner * inner;
    ctx->save_for_backward({inner, y});
    return y.detach();
  }
  static variable_list backward(AutogradContext* ctx, variable_list grads) {
    const variable_list saved = ctx->get_saved_variables();
    saved[1].backward(grads[0]);
    return {saved[0].grad()};
  }
};

TEST(Function, SavedLeafComesBackAsItself) {
  const Tensor x = leaf({1, 2});
  InnerGraph::apply(x).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{2, 4}));
}

struct ExpInSavedData : Function<ExpInSavedData> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x) {
    ctx->saved_data["y"] = x.exp();
    return ctx->saved_data["y"].toTensor();
  }
  static variable_list backward(AutogradContext* ctx, variable_list grads) {
    return {grads[0] * ctx->saved_data["y"].toTensor()};
  }
};

TEST(Function, OutputInSavedDataGivesSecondDerivativesAndNoCycle) {
  const auto f = [](const Tensor& x) { return ExpInSavedData::apply(x); };
  const Tensor x = leaf({0.5}), y = f(x);
  EXPECT_TRUE(torch::autograd::gradgradcheck(
      f, x, {}, torch::autograd::GradcheckOptions().check_forward_ad(true)));
  grad({y}, {x}, {}, {}, /*create_graph=*/true);
  EXPECT_EQ(y.grad_fn().use_count(), 1);
}

// Passes its input on, counts its calls, and writes to the derivatives that it is given.
struct Careless : Function<Careless> {
  static variable_list forward(AutogradContext* ctx, const Tensor& x, const Tensor& count) {
    ctx->mark_dirty({count.add_(1)});
    return {x, count};
  }
  static variable_list backward(AutogradContext*, variable_list grads) {
    return {grads[0].mul_(2), Tensor()};
  }
  static variable_list jvp(AutogradContext*, variable_list tangents) {
    return {tangents[0].mul_(2), Tensor()};
  }
};

TEST(Function, ItsWritesToDerivativesReachNoOtherBranch) {
  const Tensor x = leaf({1}), counts = longs({0, 0});
  const auto f = [&](const Tensor& t) { return t.clone() + Careless::apply(t, counts[1])[0]; };
  EXPECT_EQ(elements(grad({f(x)}, {x})[0]), Doubles{3});
  EXPECT_EQ(elements(torch::autograd::jvp(f, x, doubles({1})).second), Doubles{3});
  EXPECT_EQ(elements(counts), (Doubles{0, 2}));
  const torch::NoGradGuard no_grad;
  EXPECT_FALSE(Careless::apply(x, counts[0])[0].requires_grad());
}

// Multiplies the sum of a list by a factor. Without `opens`, it treats the list as LibTorch does.
template <class List>
struct ScaledSum : Function<ScaledSum<List>> {
  static Tensor forward(AutogradContext* ctx, List terms, const Tensor& factor, bool opens) {
    ctx->save_for_backward({terms[0] + terms[1], factor});
    ctx->saved_data["opens"] = opens;
    return (terms[0] + terms[1]) * factor;
  }
  static variable_list backward(AutogradContext* ctx, variable_list grads) {
    const variable_list saved = ctx->get_saved_variables();
    if (!ctx->saved_data["opens"].toBool()) {
      return {Tensor(), ctx->needs_input_grad(0) ? grads[0] * saved[0] : Tensor(), Tensor()};
    }
    const Tensor each = ctx->needs_input_grad({{0, 2}}) ? grads[0] * saved[1] : Tensor();
    return {each, each, grads[0] * saved[0], Tensor()};
  }
};

TEST(Function, TakesListsOfTensors) {
  const variable_list terms = {doubles({1}), leaf({2})};
  const Tensor factor = leaf({10});
  const auto gradients = [&](const Tensor& y) {
    return grad({y}, {terms[1], factor}, {}, {}, false, true);
  };
  using torch::TensorList;
  EXPECT_EQ(elements(torch::cat(
                gradients(ScaledSum<TensorList>::apply(TensorList(terms), factor, true)))),
            (Doubles{10, 3}));
  EXPECT_EQ(elements(torch::cat(gradients(ScaledSum<variable_list>::apply(terms, factor, true)))),
            (Doubles{10, 3}));
  EXPECT_EQ(elements(gradients(ScaledSum<variable_list>::apply(terms, factor, false))[1]),
            Doubles{3});
}

}  // namespace
