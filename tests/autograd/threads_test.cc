#include <atomic>
#include <barrier>
#include <thread>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::ElementsAre;

constexpr int kThreads = 4;

template <class Work>
void in_threads(const Work& work) {
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  for (int k = 0; k < kThreads; ++k) {
    threads.emplace_back([&, k] {
      start.arrive_and_wait();
      work(k);
    });
  }
}

TEST(Threads, ShareARetainedGraphItsHooksAndItsRetainedGradients) {
  const Tensor x = leaf({3}), square = x * x, y = square * 2;
  square.retain_grad();
  std::atomic<int> calls = 0;
  square.register_hook([&](const Tensor&) { ++calls; });
  in_threads([&](int) {
    for (int i = 0; i < 100; ++i) {
      const unsigned id = x.register_hook([](const Tensor& grad) { return grad; });
      y.backward({}, /*retain_graph=*/true);
      x.remove_hook(id);
    }
  });
  EXPECT_EQ(calls, 100 * kThreads);
  EXPECT_THAT(elements(square.grad()), ElementsAre(200 * kThreads));
  EXPECT_THAT(elements(x.grad()), ElementsAre(1200 * kThreads));
}

TEST(Threads, RacingToFreeAGraphEachSucceedsOrThrows) {
  for (int round = 0; round < 100; ++round) {
    const Tensor x = leaf(Doubles(5000, 3)), y = (x * x).sum();
    std::atomic<int> succeeded = 0;
    in_threads([&](int) {
      const std::string error = error_of([&] { y.backward(); });
      succeeded += error == "no error";
      EXPECT_THAT(error, testing::AnyOf("no error", testing::HasSubstr("a second time")));
    });
    EXPECT_GE(succeeded, 1);
    EXPECT_EQ(x.grad()[0].item<double>(), 6 * succeeded);
  }
}

TEST(Threads, ReadAStaleViewTogether) {
  for (int round = 0; round < 50; ++round) {
    const Tensor x = leaf({1, 2}), base = x * 1, view = base[1];
    base.mul_(3);
    in_threads([&](int) { (view + 1).backward({}, /*retain_graph=*/true); });
    EXPECT_THAT(elements(x.grad()), ElementsAre(0, 3 * kThreads));
  }
}

TEST(Threads, HaveTheirOwnDualLevels) {
  const Tensor weight = leaf({2});
  in_threads([&](int k) {
    const auto f = [&](const Tensor& x) { return (weight * x).square().softmax(0) + weight * x; };
    for (int i = 0; i < 100; ++i) {
      EXPECT_THAT(elements(jvp(f, doubles({1}), doubles({1.0 * k})).second), ElementsAre(2 * k));
    }
  });
}

TEST(Threads, CheckpointReplaysItsDrawsWhileOthersDraw) {
  const Tensor shared = leaf({1});
  const Tensor common = checkpoint([](const Tensor& t) { return t * t * t; }, shared);
  in_threads([&](int) {
    for (int i = 0; i < 50; ++i) {
      const Tensor x = leaf(Doubles(16, 1));
      const auto noisy = [](const Tensor& t) {
        return torch::dropout(t * torch::rand_like(t), 0.5, true);
      };
      const Tensor y = checkpoint(noisy, x);
      y.sum().backward();
      EXPECT_EQ(elements(x.grad()), elements(y));
      common.backward({}, /*retain_graph=*/true);
    }
  });
  EXPECT_THAT(elements(shared.grad()), ElementsAre(150 * kThreads));
}

TEST(Threads, GiveOneParameterTangentsOfTheirOwn) {
  const Tensor weight = leaf({2});
  const auto slope = [&](double direction) {
    const DualLevel level;
    level.set_tangent(weight, doubles({direction}));
    return level.tangent(weight * 2).item<double>();
  };
  slope(1);
  in_threads([&](int k) {
    for (int i = 0; i < 500; ++i) EXPECT_EQ(slope(k), 2 * k);
  });
}

}  // namespace
