// Whatever the ranks' graphs look like, each ends with the gradient of the mean of their losses.
#include <bit>

#include "taper/tests/distributed/replicas.h"

namespace taper_test {
namespace {

using testing::HasSubstr;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

class Gradients : public Replicas {
 protected:
  // Runs a step in which each rank takes its own route.
  void step(const std::vector<const char*>& routes, int number = 0) {
    const auto loss = [&](auto& net, int of) {
      return net->forward(batch(of, number).requires_grad_(), routes[of % routes.size()]).sum();
    };
    loss(model, rank).backward();
    backward_of_all([&](int of) { return loss(plain, of); });
  }

  void expect_mean() { expect_same_gradients(*model, *plain); }
  void zero_grad() {
    model->zero_grad();
    plain->zero_grad();
  }

  std::shared_ptr<Routed> plain = make<Routed>(0);
  DistributedDataParallel<Routed> model = wrap(make<Routed>(rank));
};

using CpuGradients = Gradients;

TEST_F(Gradients, ALayerMayBeUsedSeveralTimes) {
  step({"abcab"});
  expect_mean();
}

TEST_F(Gradients, UnusedParametersMayDifferByRankAndStep) {
  step({"a", "ba", "c", "cb"});
  expect_mean();
  zero_grad();
  step({"b", "", "bb"}, 1);
  expect_mean();
  EXPECT_FALSE(model->module->a->weight.grad().defined());
}

TEST_F(Gradients, NoSyncSendsNothingAndTheNextPassAveragesAll) {
  const int64_t before = group->traffic().operations;
  {
    const auto local = model->no_sync();
    step({"ab", "c"}, 1);
    step({"b", "b"}, 2);
  }
  EXPECT_EQ(group->traffic().operations, before);
  step({"a"}, 3);
  expect_mean();
}

TEST_F(CpuGradients, WhatAParameterGatheredBeforeItWasFrozenIsAveraged) {
  {
    const auto local = model->no_sync();
    step({"ab"}, 1);
  }
  for (const auto& net : {model->module, plain}) net->b->weight.set_requires_grad(false);
  step({"ab"}, 2);
  expect_mean();
}

TEST_F(CpuGradients, PassesAddUpWithoutNoSyncToo) {
  step({"ab", "c"}, 1);
  step({"c", "a"}, 2);
  expect_mean();
}

TEST_F(CpuGradients, RanksMayMakeDifferentNumbersOfForwardCalls) {
  const auto loss = [&](auto& net, int of) {
    net->forward(batch(of), "c");
    Tensor x = batch(of);
    for (int i = 0; i <= of; ++i) x = net->forward(x, "ab");
    return x.sum();
  };
  loss(model, rank).backward();
  backward_of_all([&](int of) { return loss(plain, of); });
  expect_mean();
}

TEST_F(CpuGradients, AGraphMayRunTwiceAndBypassTheWrapper) {
  const auto loss = [&](Routed& net, int of) {
    return net.forward(batch(of), "ab").sum() + net.c->weight.square().sum() * of;
  };
  const Tensor own = loss(*model->module, rank);
  own.backward({}, /*retain_graph=*/true);
  own.backward();
  backward_of_all([&](int of) { return 2 * loss(*plain, of); });
  expect_mean();
}

TEST_F(Gradients, BucketsLeaveWhileBackwardRuns) {
  const Tensor x = batch(rank).requires_grad_(), hidden = model->forward(x, "a");
  const int64_t before = group->traffic().operations;
  int64_t early = 0;
  hidden.register_hook([&](const Tensor&) { early = group->traffic().operations - before; });
  // The unused layer c comes first, and does not hold b up.
  model->forward(hidden, "b").sum().backward();
  EXPECT_EQ(early, 4);
}

TEST_F(CpuGradients, ACheckpointMayRecomputeTheWrapper) {
  const auto loss = [&](auto& net, int of) {
    const auto part = [&net, of](const Tensor& x) { return net->forward(x, of % 2 ? "ab" : "c"); };
    return torch::autograd::checkpoint(part, net->forward(batch(of), "a")).sum();
  };
  loss(model, rank).backward();
  backward_of_all([&](int of) { return loss(plain, of); });
  expect_mean();
}

// Recomputes by calling backward within backward, which hides its parameters from the outer pass.
struct Reentrant : torch::autograd::Function<Reentrant> {
  using Part = std::function<Tensor(const Tensor&)>;

  static Tensor forward(AutogradContext* context, const Tensor& x, const Part* part) {
    context->save_for_backward({x});
    context->saved_data["part"] = std::bit_cast<int64_t>(part);
    return (*part)(x);
  }

  static variable_list backward(AutogradContext* context, variable_list grads) {
    const torch::AutoGradMode recording(true);
    const Tensor x = context->get_saved_variables()[0].detach().requires_grad_();
    (*std::bit_cast<const Part*>(context->saved_data["part"].toInt()))(x).backward(grads[0]);
    return {x.grad(), Tensor()};
  }
};

TEST_F(CpuGradients, NestedPassesMayAddToABucketThatHasLeft) {
  // With an empty route, the outer pass does not reach the module's parameters at all.
  for (const char* outer : {"c", ""}) {
    zero_grad();
    const Reentrant::Part part = [&](const Tensor& x) {
      return model->forward(x, rank % 2 ? "cb" : "a");
    };
    const Tensor inner = Reentrant::apply(batch(rank).requires_grad_(), &part);
    model->module->forward(Reentrant::apply(inner, &part), outer).sum().backward();
    backward_of_all([&](int of) {
      return plain->forward(batch(of), torch::str(of % 2 ? "cbcb" : "aa", outer)).sum();
    });
    expect_mean();
  }
}

TEST_F(CpuGradients, HooksActBeforeTheMean) {
  const auto square = [](const Tensor& grad) { return grad.square(); };
  model->module->a->bias.register_hook(square);
  plain->a->bias.register_hook([&](const Tensor& grad) { return square(grad) * size; });
  step({"ab"});
  expect_mean();
}

TEST_F(CpuGradients, GradIsLocalAndAPenaltyOnItIsAveraged) {
  const auto loss = [&](auto& net, int of) {
    const Tensor x = batch(of).requires_grad_(), y = net->forward(x, "ab").sum();
    return torch::autograd::grad({y}, {x}, {}, true, /*create_graph=*/true)[0].square().sum();
  };
  const int64_t before = group->traffic().operations;
  const Tensor own = loss(model, rank);
  EXPECT_THAT(error_of([&] { own.backward({}, true, true); }), HasSubstr("cannot create_graph"));
  EXPECT_EQ(group->traffic().operations, before);
  own.backward();
  backward_of_all([&](int of) { return loss(plain, of); });
  expect_mean();
}

TEST_F(CpuGradients, BackwardMayNameItsInputs) {
  model->forward(batch(rank), "ab").sum().backward({}, {}, false, {model->module->b->weight});
  backward_of_all([&](int of) { return plain->forward(batch(of), "ab").sum(); });
  EXPECT_TRUE(is_near(model->module->b->weight.grad(), plain->b->weight.grad()));
  EXPECT_FALSE(model->module->a->weight.grad().defined());
}

TEST_F(CpuGradients, ParametersMayBeFrozenThawedAndConverted) {
  for (const bool trains : {false, true}) {
    zero_grad();
    for (const auto& net : {model->module, plain}) net->b->weight.set_requires_grad(trains);
    step({"abc"});
    expect_mean();
  }
  zero_grad();
  model->to(torch::kDouble);
  plain->to(torch::kDouble);
  model->forward(batch(rank).to(torch::kDouble), "abc").sum().backward();
  backward_of_all(
      [&](int of) { return plain->forward(batch(of).to(torch::kDouble), "abc").sum(); });
  expect_same_gradients(*model, *plain, 1e-13);

  model->module->b = model->module->replace_module("b", nn::Linear(4, 4));
  EXPECT_THAT(error_of([&] { model->forward(batch(rank), "b").sum().backward(); }),
              HasSubstr("wrap it again"));
}

TEST_F(CpuGradients, TwoModulesMayShareAPassInAnyOrder) {
  const std::shared_ptr<Routed> other_plain = make<Routed>(7);
  auto other = wrap(make<Routed>(7 + rank));
  const auto loss = [&](auto& first, auto& second, int of) {
    return of % 2 ? second->forward(first->forward(batch(of), "abc"), "a").sum()
                  : first->forward(second->forward(batch(of), "cb"), "c").sum();
  };
  loss(model, other, rank).backward();
  backward_of_all([&](int of) { return loss(plain, other_plain, of); });
  expect_mean();
  expect_same_gradients(*other, *other_plain);

  if (size == 1) return;
  EXPECT_THAT(
      error_of([&] { (rank == 0 ? model : other)->forward(batch(0), "a").sum().backward(); }),
      HasSubstr("out of step"));
}

TEST_F(Gradients, AFailureOnOneRankFailsAllAndTheyGoOnInStep) {
  // At the start of the pass, in its middle, and after the last parameter.
  for (const size_t place : {3, 1, 0}) {
    std::vector<Tensor> stages = {batch(rank).requires_grad_().clone()};
    for (const char* route : {"a", "bc"}) stages.push_back(model->forward(stages.back(), route));
    stages.push_back(stages.back().sum());
    if (rank == last) stages[place].register_hook([](const Tensor&) { AT_ERROR("planted"); });
    EXPECT_THAT(error_of([&] { stages.back().backward(); }),
                HasSubstr(rank == last ? "planted" : "failed on another rank"));
    zero_grad();
    step({"abc"}, 1);
    expect_mean();
  }
}

TEST_F(CpuGradients, UnevenInputsAreAnError) {
  if (size == 1) GTEST_SKIP();
  step({"abc"});
  // Rank 0 has run out of batches, and goes on to a collective just like the first bucket's.
  const auto next = [&] {
    rank == 0 ? void(group->allreduce({torch::ones({4})})->wait()) : step({"abc"});
  };
  EXPECT_THAT(error_of(next), HasSubstr("for bucket 0 of the gradients"));
}

TEST_F(CpuGradients, AModuleIsOnItsOwnOnceItsWrapperHasGone) {
  const std::shared_ptr<Routed> module = model->module;
  const Tensor loss = model->forward(batch(rank), "a").sum();
  model = nullptr;
  loss.backward();
  plain->forward(batch(rank), "a").sum().backward();
  expect_same_gradients(*module, *plain);
}

struct Mixed : nn::Module {
  Tensor forward(const Tensor& x) {
    Tensor loss = (x.flatten().slice(0, 0, 16).view({1, 4, 2, 2}) * image).sum();
    for (const Tensor& each : {half, wide, brain, twin}) loss = loss + (x * each).sum();
    return loss + (x * complex).abs().sum() + empty.sum();
  }

  Tensor half = register_parameter("half", torch::randn({4}, torch::kHalf));
  Tensor wide = register_parameter("wide", torch::randn({}, torch::kDouble));
  Tensor brain = register_parameter("brain", torch::randn({4}, torch::kBFloat16));
  Tensor complex = register_parameter("complex", torch::randn({4}, torch::kComplexFloat));
  Tensor twin = register_parameter("twin", wide);
  Tensor empty = register_parameter("empty", torch::empty({0}));
  Tensor image = register_parameter(
      "image", torch::randn({1, 4, 2, 2}).contiguous(torch::MemoryFormat::ChannelsLast));
};

TEST_F(CpuReplicas, DtypesAndLayoutsMayBeMixedAndParametersTied) {
  DistributedDataParallel model(make<Mixed>(rank), group);
  const auto plain = make<Mixed>(0);
  model(batch(rank)).backward();
  backward_of_all([&](int of) { return plain->forward(batch(of)); });
  expect_same_gradients(*model, *plain, 0.03);
  EXPECT_TRUE(is_near(model->module->wide.grad(), plain->wide.grad()));
  EXPECT_TRUE(is_near(model->module->complex.grad(), plain->complex.grad()));
  EXPECT_TRUE(is_near(model->module->image.grad(), plain->image.grad()));
  EXPECT_EQ(model->module->image.grad().strides(), plain->image.strides());

  model->zero_grad();
  (model->module->half.sum() * 60000).backward();
  EXPECT_TRUE(is_near(model->module->half.grad(), torch::full({4}, 60000, torch::kHalf)));
}

struct Tables : nn::Module {
  // One table declares that it is sparse, and the other only turns out to be.
  Tensor forward(const Tensor& rows, char use) {
    if (use == '-') return scale.clone();
    const auto options = nn::functional::EmbeddingFuncOptions().sparse(use == 's');
    const Tensor loss = (declared(rows) * nn::functional::embedding(rows, bare, options)).sum();
    return scale * (use == 's' ? loss : loss + declared->weight.mean());
  }

  nn::Embedding declared =
      register_module("declared", nn::Embedding(nn::EmbeddingOptions(1000, 4).sparse(true)));
  Tensor bare = register_parameter("bare", torch::randn({1000, 4}));
  Tensor scale = register_parameter("scale", torch::ones({}));
};

TEST_F(Replicas, SparseGradientsStaySparseUnlessARanksIsDense) {
  auto model = wrap(make<Tables>(rank));
  const auto plain = make<Tables>(0);
  // Returns the bytes sent. Ranks take turns to use the tables sparsely, densely or not at all.
  const auto step = [&](std::string_view uses) {
    const auto loss = [&](auto& net, int of) {
      return net->forward(torch::arange(of + 2, device) * 3 + 1, uses[of % uses.size()]);
    };
    const int64_t before = group->traffic().bytes;
    loss(model, rank).backward();
    backward_of_all([&](int of) { return loss(plain, of); });
    expect_same_gradients(*model, *plain);
    return group->traffic().bytes - before;
  };
  const auto table_bytes = static_cast<int64_t>(plain->bare.nbytes());

  EXPECT_LT(step("s"), 2 * table_bytes);
  // Padding must add no rows, since an optimizer would step them.
  EXPECT_TRUE(is_near(model->module->bare.grad()._indices()[0], torch::arange(size + 1) * 3 + 1));
  step("s");
  model->zero_grad(/*set_to_none=*/false);
  plain->zero_grad(/*set_to_none=*/false);
  step("-");
  for (const std::string_view uses : {"s-", "-", "ds-", "-s"}) {
    model->zero_grad();
    plain->zero_grad();
    EXPECT_EQ(step(uses) < table_bytes, uses[0] != 'd');
  }
}

}  // namespace
}  // namespace taper_test
