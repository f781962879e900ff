#include <sstream>

#include "taper/tests/aten/cuda/on_gpu.h"

namespace on_gpu {
namespace {

using namespace expectations;

using CudaCheckpoint = GpuTest;

TEST_F(CudaCheckpoint, TensorsReturnToTheirDeviceUnlessAnotherIsNamed) {
  const Tensor x = counting({2, 3}).to(kGpu).t();
  for (const char* name : {"/x.pt", "/x.safetensors"}) {
    const std::string file = testing::TempDir() + name;
    torch::save(x, file);
    Tensor placed, moved;
    torch::load(placed, file, kGpu);
    torch::load(moved, file, torch::kCPU);
    EXPECT_TRUE(placed.is_cuda() && moved.is_cpu());
    EXPECT_TRUE(agree(placed, x));
    EXPECT_TRUE(agree(moved, x));
  }
  EXPECT_EQ(torch::pickle_load(torch::pickle_save(x)).toTensor().device(), kGpu);
}

TEST_F(CudaCheckpoint, RunResumesWithItsDropoutAndOnEitherDevice) {
  struct Training {
    explicit Training(torch::Device device) {
      net->to(device);
      checkpoint.add("net", net).add("optimizer", optimizer);
      checkpoint.add("generator", torch::globalContext().defaultGenerator(kGpu));
    }
    void step() {
      optimizer.zero_grad();
      torch::dropout(net->weight, 0.5, true).sum().backward();
      optimizer.step();
    }

    torch::nn::Linear net{8, 8};
    torch::optim::Adam optimizer{net->parameters(), 0.1};
    torch::serialize::Checkpoint checkpoint;
  };
  Training whole(kGpu), resumed(kGpu), on_cpu(torch::kCPU);
  whole.step();
  std::stringstream stream;
  torch::save(whole.checkpoint, stream);
  torch::load(on_cpu.checkpoint, stream);
  EXPECT_TRUE(on_cpu.net->weight.is_cpu());
  EXPECT_TRUE(agree(on_cpu.net->weight, whole.net->weight));
  EXPECT_NO_THROW(on_cpu.step());

  whole.step();
  torch::load(resumed.checkpoint, stream);
  resumed.step();
  EXPECT_TRUE(agree(resumed.net->weight, whole.net->weight));
}

}  // namespace
}  // namespace on_gpu
