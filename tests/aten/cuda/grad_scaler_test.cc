#include <cmath>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "taper/tests/aten/cuda/on_gpu.h"

namespace on_gpu {
namespace {

using namespace torch::optim;
using torch::Tensor;
using torch::amp::GradScaler;
using torch::serialize::InputArchive;

class Scaler : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    // Without its cache, the allocator waits to free memory.
    if (!IsSkipped()) c10::cuda::CUDACachingAllocator::enable(true);
  }
};

std::vector<Tensor> parameters() {
  torch::manual_seed(1);
  return {torch::randn({1030}).to(kGpu), torch::randn({5, 6}).to(kGpu).slice(1, 0, 6, 2),
          torch::randn({7}).to(kGpu, torch::kDouble)};
}

// Takes a step for each letter of `script`: at 'x' a gradient overflows, at '-' the last parameter
// has none, and at '!' both. Without a scaler, the host leaves out the steps that overflow.
void train(Optimizer& optimizer, GradScaler* scaler, std::string_view script) {
  for (const char letter : script) {
    const bool overflows = letter == 'x' || letter == '!';
    std::vector<Tensor>& params = optimizer.parameters();
    for (const Tensor& param : params) {
      const Tensor gradient = param.sin().add(0.5).contiguous();
      param.mutable_grad() = scaler ? scaler->scale(gradient) : gradient;
    }
    if (overflows) params[0].grad().slice(0, -1).fill_(INFINITY);
    if (letter == '-' || letter == '!') params.back().mutable_grad().reset();
    if (scaler) {
      scaler->step(optimizer);
      scaler->update();
    } else if (!overflows) {
      optimizer.step();
    }
  }
}

InputArchive state_of(const Optimizer& optimizer, const Tensor& param) {
  torch::serialize::OutputArchive archive;
  optimizer.state().at(param.unsafeGetTensorImpl())->serialize(archive);
  return InputArchive(archive.value());
}

void expect_alike(const Optimizer& actual, const Optimizer& expected) {
  ASSERT_EQ(actual.state().size(), expected.state().size());
  for (size_t i = 0; i < actual.size(); ++i) {
    const Tensor &a = actual.parameters()[i], &e = expected.parameters()[i];
    // The device's `pow` need not round as the host's does.
    const double tolerance = a.itemsize() == 8 ? 1e-14 : 1e-6;
    EXPECT_TRUE(agree(a, e, tolerance));
    if (!expected.state().contains(e.unsafeGetTensorImpl())) continue;
    const InputArchive own = state_of(actual, a), wanted = state_of(expected, e);
    for (const std::string& key : wanted.keys()) {
      if (key == "step") {
        EXPECT_EQ(own.get<int64_t>(key), wanted.get<int64_t>(key));
      } else {
        EXPECT_TRUE(agree(own.get<Tensor>(key), wanted.get<Tensor>(key), tolerance)) << key;
      }
    }
  }
}

template <class Kind, class Options>
void expect_the_hosts_skips(const Options& options, bool may_wait = false) {
  Kind optimizer(parameters(), options), reference(parameters(), options);
  GradScaler scaler(kGpu);
  const auto both = [&](std::string_view script, bool is_steady) {
    train(reference, nullptr, script);
    std::optional<NoWaiting> no_waiting;
    if (is_steady && !may_wait) no_waiting.emplace();
    train(optimizer, &scaler, script);
  };
  both("x", false);
  EXPECT_TRUE(optimizer.state().empty());
  both("-x.", false);
  both("x.xx.", true);
  expect_alike(optimizer, reference);
  both(".x", true);
  both("-!-x.x", false);
  expect_alike(optimizer, reference);
  EXPECT_EQ(scaler.get_scale(), 65536 >> 9);
}

TEST_F(Scaler, SkipsOnTheDeviceAsTheHostWouldWithoutWaiting) {
  expect_the_hosts_skips<SGD>(SGDOptions(0.1));
  expect_the_hosts_skips<SGD>(SGDOptions(0.1).momentum(0.9).dampening(0.5).weight_decay(0.1));
  expect_the_hosts_skips<Adam>(AdamOptions(0.1).amsgrad(true));
  expect_the_hosts_skips<AdamW>(AdamWOptions(0.1));
  expect_the_hosts_skips<RMSprop>(RMSpropOptions(0.1).momentum(0.5));
}

TEST_F(Scaler, OtherOptimizersAndSubclassesAreNotCalledForASkippedStep) {
  expect_the_hosts_skips<Adagrad>(AdagradOptions(0.1).lr_decay(0.5), /*may_wait=*/true);
  struct Counting : Adam {
    using Adam::Adam;
    Tensor step(LossClosure closure) override { return ++calls, Adam::step(std::move(closure)); }
    int calls = 0;
  } optimizer(parameters());
  GradScaler scaler(kGpu);
  train(optimizer, &scaler, "..x.");
  EXPECT_EQ(optimizer.calls, 3);
}

TEST_F(Scaler, SavesLoadsMovesAndPlainStepsSeeOnlyTheStepsTaken) {
  Adam optimizer(parameters(), 0.1), reference(parameters(), 0.1);
  GradScaler scaler(kGpu);
  train(optimizer, &scaler, ".x");
  train(optimizer, nullptr, ".");
  train(optimizer, &scaler, "x.");
  Adam moved = std::move(optimizer);
  torch::serialize::Checkpoint run;
  run.add("parameters", moved.parameters()).add("optimizer", moved).add("scaler", scaler);
  std::stringstream file;
  torch::save(run, file);
  train(moved, &scaler, "x.x");
  torch::load(run, file);
  train(moved, &scaler, ".");
  train(reference, nullptr, "....");
  expect_alike(moved, reference);
  EXPECT_EQ(scaler.get_scale(), 65536 >> 2);
}

TEST_F(Scaler, AnOverflowOnOneDeviceSkipsTheStepOnAll) {
  if (torch::cuda::device_count() < 2) GTEST_SKIP() << "there is only one GPU";
  const auto spread = [] {
    return std::vector{torch::ones(3, torch::Device(torch::kCUDA, 1)), torch::ones(3, kGpu)};
  };
  Adam optimizer(spread(), 0.1), reference(spread(), 0.1);
  GradScaler scaler(kGpu);
  train(reference, nullptr, ".x.");
  train(optimizer, &scaler, ".");
  {
    const NoWaiting no_waiting;
    train(optimizer, &scaler, "x.");
  }
  expect_alike(optimizer, reference);
}

TEST_F(Scaler, TakesSparseGradients) {
  const Tensor table = torch::zeros({3, 1}, kGpu).requires_grad_();
  SGD optimizer({table}, 1);
  GradScaler scaler(kGpu);
  for (const double slope : {1.f, NAN, 2.f}) {
    optimizer.zero_grad();
    const Tensor rows = torch::embedding(table, torch::tensor({2, 0, 2}).to(kGpu), -1, false, true);
    scaler.scale(rows.sum() * slope).backward();
    scaler.step(optimizer);
    scaler.update();
  }
  EXPECT_TRUE(agree(table.flatten(), torch::tensor({-3.0, 0.0, -6.0})));
}

}  // namespace
}  // namespace on_gpu
