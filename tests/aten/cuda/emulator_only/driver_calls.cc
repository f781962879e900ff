// What Taper asks of the driver, counted on the driver's side.
#include <vector>

#include "taper/tests/aten/cuda/on_gpu.h"
#include "taper/tests/aten/cuda/small_cnn.h"
#include "taper/tests/emulator/emulator.h"

namespace on_gpu {
namespace {

using torch::Tensor;
using DriverCalls = GpuTest;

TEST_F(DriverCalls, ASteadyStepOnlyLaunches) {
  c10::cuda::CUDACachingAllocator::enable(true);
  SmallCnn cnn(kGpu, /*dropout=*/0.2);
  for (int i = 0; i < 10; ++i) cnn.step();
  // Each step that the host is ahead by holds a staged batch.
  torch::cuda::synchronize();
  const emulator::Counts before = emulator::counts();
  for (int i = 0; i < 5; ++i) cnn.step();
  const emulator::Counts after = emulator::counts();
  EXPECT_GT(after.launches, before.launches);
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_EQ(after.waits, before.waits);
  EXPECT_EQ(after.compilations, before.compilations);
}

TEST_F(DriverCalls, OneLaunchUpdatesEveryParameter) {
  std::vector<Tensor> params;
  for (int i = 1; i <= 200; ++i) {
    params.push_back(torch::ones({i}, kGpu));
    params.back().mutable_grad() = torch::ones({i}, kGpu);
  }
  torch::optim::Adam optimizer(params, 0.25);
  optimizer.step();
  const int64_t before = emulator::counts().launches;
  optimizer.step();
  EXPECT_EQ(emulator::counts().launches - before, 1);
  EXPECT_TRUE(agree(params.back(), torch::full({200}, 0.5), 1e-5));
}

TEST_F(DriverCalls, AScaledStepOnlyLaunchesAndNoMoreForManyParameters) {
  c10::cuda::CUDACachingAllocator::enable(true);
  const auto launches = [](int count) {
    std::vector<Tensor> params(count);
    for (Tensor& param : params)
      (param = torch::ones(3, kGpu)).mutable_grad() = torch::ones(3, kGpu);
    torch::optim::AdamW optimizer(params);
    torch::amp::GradScaler scaler(kGpu);
    scaler.scale(params[0]);
    emulator::Counts before;
    for (int i = 0; i < 6; ++i) {
      if (i == 4) before = emulator::counts();
      scaler.step(optimizer);
      scaler.update();
    }
    const emulator::Counts after = emulator::counts();
    EXPECT_EQ(after.waits, before.waits);
    EXPECT_EQ(after.allocations, before.allocations);
    return after.launches - before.launches;
  };
  EXPECT_EQ(launches(30), launches(1));
}

TEST_F(DriverCalls, TransposedFactorsAreNotCopied) {
  const Tensor a = torch::rand({8, 12}, kGpu), b = torch::rand({16, 8}, kGpu);
  const int64_t before = emulator::counts().launches;
  const Tensor product = a.t().mm(b.t());
  EXPECT_EQ(emulator::counts().launches, before);
  EXPECT_TRUE(agree(product, a.cpu().t().mm(b.cpu().t()), 1e-5));
}

}  // namespace
}  // namespace on_gpu
