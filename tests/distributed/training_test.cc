// Whole runs, and the state of replicas.
#include <sstream>

#include "taper/tests/distributed/replicas.h"

namespace taper_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

nn::Sequential small_cnn(int seed) {
  torch::manual_seed(seed);
  return nn::Sequential(nn::Conv2d(1, 4, 3), nn::Tanh(), nn::Flatten(), nn::Linear(64, 300),
                        nn::Tanh(), nn::Linear(300, 3));
}

void expect_same_state(const nn::Module& module, const nn::Module& plain, double tolerance) {
  const auto got = module.state_dict();
  EXPECT_EQ(got.keys(), plain.state_dict().keys());
  for (const auto& item : plain.state_dict()) {
    EXPECT_TRUE(is_near(got[item.key()], item.value(), tolerance)) << item.key();
  }
}

TEST_F(CpuReplicas, TrainingMatchesOneProcessOnTheSameGlobalBatches) {
  constexpr int64_t kExamples = 96, kBatch = 24;
  const Tensor images = numbers({kExamples, 1, 6, 6}, 1), labels = torch::arange(kExamples) % 3;
  nn::Sequential plain = small_cnn(0);
  const Tensor start = plain->parameters()[0].clone();
  DistributedDataParallel model(small_cnn(rank), group,
                                DistributedDataParallelOptions().bucket_cap_mb(0.01));
  const auto options = torch::optim::SGDOptions(0.05).momentum(0.9);
  torch::optim::SGD own(model->parameters(), options), single(plain->parameters(), options);
  const auto step = [&](auto& net, torch::optim::SGD& optimizer, const Tensor& rows) {
    optimizer.zero_grad();
    nn::functional::cross_entropy(net->forward(images.index({rows})), labels.index({rows}))
        .backward();
    optimizer.step();
  };

  torch::data::samplers::DistributedRandomSampler sampler(kExamples, size, rank);
  for (int epoch = 0; epoch < 5; ++epoch) {
    sampler.set_epoch(epoch);
    sampler.reset();
    std::vector<Tensor> seen;
    while (const auto indices = sampler.next(kBatch / size)) {
      const Tensor rows = torch::tensor(std::vector<int64_t>(indices->begin(), indices->end()));
      step(model, own, rows);
      seen.push_back(torch::empty({kBatch}, torch::kLong));
      group->all_gather_single(seen.back(), rows)->wait();
      step(plain, single, seen.back());
    }
    EXPECT_TRUE(is_near(std::get<0>(torch::cat(seen).sort()), torch::arange(kExamples)));
  }
  expect_same_state(*model, *plain, 1e-5);
  EXPECT_FALSE(is_near(plain->parameters()[0], start, 0.01));

  const Tensor weights = nn::utils::parameters_to_vector(model->parameters()).detach();
  const Tensor roots = weights.clone();
  group->broadcast({roots})->wait();
  EXPECT_TRUE(weights.equal(roots));
}

struct WithBuffers : nn::Module {
  Tensor forward(const Tensor& x) {
    untracked.data().add_(x.sum());
    return norm(x) * mask;
  }

  nn::BatchNorm1d norm = register_module("norm", nn::BatchNorm1d(4));
  Tensor mask = register_buffer("mask", torch::rand({4}));
  Tensor untracked = register_buffer("untracked", torch::zeros({}));
};

TEST_F(Replicas, BuffersFollowRankZeroAndSpareAWaitingGraph) {
  auto model = wrap(make<WithBuffers>(rank));
  const auto plain = make<WithBuffers>(0);
  const Tensor first = model(batch(rank)).sum(), second = model(batch(rank, 1)).sum();
  first.backward();
  second.backward();
  for (const int step : {0, 1}) plain->forward(batch(0, step));
  expect_same_state(*model, *plain, 0);
}

TEST_F(CpuReplicas, ASavedBufferCountsAsModifiedJustWhereSharingChangesIt) {
  const auto net = make<WithBuffers>(rank);
  auto model = wrap(net);
  const auto second_backward = [&] {
    const Tensor loss = model(batch(rank)).sum();
    loss.backward({}, /*retain_graph=*/true);
    const auto alone = model->no_sync();
    return error_of([&] { loss.backward(); });
  };
  net->mask.fill_(2);
  EXPECT_THAT(second_backward(), testing::Not(HasSubstr("modified")));
  net->mask.data().fill_(rank);
  EXPECT_EQ(second_backward().find("modified") != std::string::npos, rank != 0);
}

TEST_F(CpuReplicas, BuffersMayStayOnTheirRanks) {
  DistributedDataParallel model(make<WithBuffers>(rank), group,
                                DistributedDataParallelOptions().broadcast_buffers(false));
  const auto plain = make<WithBuffers>(rank);
  model(batch(rank)).sum().backward();
  plain->forward(batch(rank));
  expect_same_state(*model, *plain, 0);
}

TEST_F(CpuReplicas, OneRankMayEvaluateAlone) {
  auto model = wrap(make<WithBuffers>(rank));
  model->eval();
  const int64_t before = group->traffic().operations;
  if (rank == 0) model(batch(0));
  EXPECT_FALSE(model->module->is_training());
  EXPECT_EQ(group->traffic().operations, before);
}

TEST_F(CpuReplicas, FilesAreThoseOfThePlainModule) {
  auto model = wrap(make<Routed>(rank));
  const auto plain = make<Routed>(5);
  std::stringstream from_plain, from_model;
  torch::save(plain, from_plain);
  if (rank == 0) torch::load(model, from_plain);
  model->broadcast_state();
  expect_same_state(*model, *plain, 0);

  model(batch(rank), "abc").sum().backward();
  backward_of_all([&](int of) { return plain->forward(batch(of), "abc").sum(); });
  expect_same_gradients(*model, *plain);

  const auto loaded = make<Routed>(6);
  torch::save(model, from_model);
  torch::load(loaded, from_model);
  expect_same_state(*loaded, *plain, 0);
}

TEST_F(CpuReplicas, EveryRankHearsWhichParameterDiffers) {
  if (size == 1) GTEST_SKIP();
  const std::pair<const char*, std::function<void(Routed&)>> cases[] = {
      {"'b.weight' (Float[5, 4]", [](Routed& net) { net.replace_module("b", nn::Linear(4, 5)); }},
      {"'c.weight' (Double", [](Routed& net) { net.c->to(torch::kDouble); }},
      {"frozen parameter 'a.bias'", [](Routed& net) { net.a->bias.set_requires_grad(false); }},
      {"'c.weight'", [](Routed& net) { net.unregister_module("c"); }},
      {"buffer 'extra'", [](Routed& net) { net.register_buffer("extra", torch::ones({1})); }},
  };
  for (const auto& [phrase, change] : cases) {
    const auto module = make<Routed>(rank);
    if (rank == last) change(*module);
    EXPECT_THAT(error_of([&] { wrap(module); }),
                AllOf(HasSubstr(phrase), HasSubstr(torch::str("where rank ", last, " has"))));
  }

  // Their buckets would have the same sizes.
  auto model = wrap(make<Routed>(rank));
  (rank == 0 ? model->module->a : model->module->b)->weight.set_requires_grad(false);
  EXPECT_THAT(error_of([&] { model(batch(rank), "abc").sum().backward(); }),
              HasSubstr("frozen parameter 'a.weight'"));
}

TEST_F(CpuReplicas, WhatCannotBeReplicatedIsRefused) {
  const auto module = make<Routed>(rank);
  EXPECT_THAT(error_of([&] { DistributedDataParallel(module, nullptr); }), HasSubstr("is null"));
  const auto no_room = DistributedDataParallelOptions().bucket_cap_mb(0);
  EXPECT_THAT(error_of([&] { DistributedDataParallel(module, group, no_room); }),
              HasSubstr("must be positive"));
  const auto cached = make<Routed>(rank);
  {
    const torch::InferenceMode inference;
    cached->register_buffer("cache", torch::ones({2}));
  }
  EXPECT_THAT(error_of([&] { wrap(cached); }), HasSubstr("'cache'"));
  module->register_buffer("graph", torch::eye(2).to_sparse());
  EXPECT_THAT(error_of([&] { wrap(module); }), HasSubstr("'graph'"));
}

}  // namespace
}  // namespace taper_test
