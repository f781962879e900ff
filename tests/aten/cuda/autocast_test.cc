#include <c10/cuda/CUDAStream.h>

#include "taper/tests/aten/cuda/on_gpu.h"

namespace on_gpu {
namespace {

using namespace expectations;
using torch::kFloat, torch::kHalf;

using CudaAutocast = GpuTest;

TEST_F(CudaAutocast, FollowsTheAcceleratorsPoliciesWithoutWaiting) {
  const Tensor x = torch::full({2, 2}, 0.25, kGpu).requires_grad_(), host = torch::ones({2, 2});
  const at::autocast::Guard guard(kGpu);
  Tensor product, total;
  {
    const NoWaiting no_waiting;
    product = x.mm(x);
    total = product.sum();
    total.backward();
  }
  EXPECT_TRUE(agree(product, torch::full({2, 2}, 0.125, kHalf)));
  EXPECT_TRUE(agree(total, torch::tensor(0.5)));
  EXPECT_TRUE(agree(x.grad(), host));
  EXPECT_EQ(product.softmax(1).scalar_type(), kFloat);
  EXPECT_EQ(product[0].dot(x[0]).scalar_type(), kFloat);
  EXPECT_EQ(host.mm(host).scalar_type(), kFloat);
  EXPECT_ERROR(torch::binary_cross_entropy(x, x), "unsafe to autocast");
}

TEST_F(CudaAutocast, ProfilerWaitsOnlyIfAskedTo) {
  const Tensor x = torch::ones(2, kGpu);
  {
    const NoWaiting no_waiting;
    const torch::monitor::Profiler queueing;
    EXPECT_NO_THROW(x.neg());
  }
  torch::monitor::Profiler waiting(torch::monitor::ProfilerOptions().synchronize(kGpu));
  x.neg();
  EXPECT_TRUE(c10::cuda::getCurrentCUDAStream().query());
  waiting.stop();
  EXPECT_EQ(waiting.events().at(0).new_bytes, 2 * sizeof(float));
}

}  // namespace
}  // namespace on_gpu
