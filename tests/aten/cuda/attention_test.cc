#include <cmath>
#include <limits>
#include <vector>

#include "taper/aten/cuda/runtime/op_scope.h"
#include "taper/tests/aten/cuda/attention.h"

namespace on_gpu {
namespace {

using torch::kBFloat16, torch::kDouble, torch::kFloat, torch::kHalf, torch::Tensor;
namespace allocator = c10::cuda::CUDACachingAllocator;

using GpuAttention = GpuTest;

TEST_F(GpuAttention, MatchesTheCpuForEachDtypeAndGroupOfHeads) {
  for (const auto dtype : {kHalf, kBFloat16, kFloat, kDouble}) {
    for (const bool is_causal : {false, true}) {
      expect_the_cpus_attention({{2, 2, 9, 8}, {2, 2, 9, 8}, 8, dtype, is_causal});
      expect_the_cpus_attention({{1, 4, 19, 16}, {1, 2, 11, 16}, 24, dtype, is_causal});
      expect_the_cpus_attention({{2, 3, 8, 8}, {1, 1, 13, 8}, 8, dtype, is_causal});
    }
  }
}

TEST_F(GpuAttention, TakesHeadsThatCudnnDoesNot) {
  for (const int64_t size : {12, 136, 264}) {
    expect_the_cpus_attention({{1, 2, 9, size}, {1, 2, 10, size}, size, kHalf, true});
  }
  expect_the_cpus_attention({{1, 2, 9, 8}, {1, 2, 1, 8}, 8, kHalf, false, torch::zeros({9, 1})});
}

TEST_F(GpuAttention, TakesMasksOfEveryShape) {
  for (const std::vector<int64_t>& sizes :
       {std::vector<int64_t>{9, 11}, {2, 1, 1, 11}, {1, 2, 9, 11}, {2, 2, 9, 11}, {11}, {9, 1}}) {
    for (const bool is_causal : {false, true}) {
      for (const Tensor& mask : {torch::rand(sizes) > 0.4, torch::randn(sizes)}) {
        expect_the_cpus_attention({{2, 2, 9, 8}, {2, 1, 11, 8}, 8, kHalf, is_causal, mask});
      }
    }
  }
}

TEST_F(GpuAttention, TakesAnyLayout) {
  const Tensor memory = torch::randn({1, 9, 3, 2, 17}).to(kHalf);
  const auto observe = [&](torch::Device device, int64_t offset, bool turns) {
    const Tensor leaf = memory.to(device, device.is_cpu() ? kDouble : kHalf).requires_grad_();
    Tensor parts = leaf.narrow(4, offset, 16);
    if (offset == 0) parts = parts.contiguous();
    if (turns) parts = parts.mT().contiguous().mT();
    const std::vector<Tensor> x = parts.permute({2, 0, 3, 1, 4}).unbind();
    const Tensor y = torch::scaled_dot_product_attention(x[0], x[1], x[2].detach());
    y.sum().backward();
    return torch::cat({y.flatten(), leaf.grad().flatten()}).to(kDouble);
  };
  for (const auto& [offset, turns] : {std::pair(0, false), {1, false}, {0, true}}) {
    EXPECT_TRUE(agree(observe(kGpu, offset, turns), observe(torch::kCPU, offset, turns), 1e-2));
  }
}

TEST_F(GpuAttention, ABlindQueryGetsZerosAndPassesOnNoGradient) {
  for (const auto dtype : {kHalf, kFloat}) {
    // Causality hides the only key that the mask leaves the first query.
    const Tensor sees = torch::ones({8, 8}, torch::kBool);
    sees[0][0] = false;
    sees[3] = false;
    const Tensor x = torch::randn({8, 8}).to(kGpu, dtype).requires_grad_();
    const Tensor y = torch::scaled_dot_product_attention(x, x, x, sees.to(kGpu), 0, true);
    const Tensor blind = torch::tensor({0, 3}).to(kGpu);
    EXPECT_TRUE(agree(y.index_select(0, blind), torch::zeros({2, 8}, dtype)));
    y.backward(torch::zeros_like(y).index_fill_(0, blind, INFINITY));
    EXPECT_TRUE(agree(x.grad(), torch::zeros({8, 8}, dtype)));
  }
}

TEST_F(GpuAttention, AHugeMaskOverAllThatAQuerySeesKeepsTheGradientRight) {
  for (const bool is_causal : {false, true}) {
    Tensor mask = torch::zeros({9, 9});
    mask[2] = -1e9;
    mask.slice(1, 0, 2) = -1e9;
    expect_the_cpus_attention({{1, 1, 9, 8}, {1, 1, 9, 8}, 8, kHalf, is_causal, mask});
  }
  // However the weights round, each query's add up to 1.
  const Tensor lowest = torch::full({9, 9}, std::numeric_limits<float>::lowest(), kGpu);
  for (const auto dtype : {kBFloat16, kFloat}) {
    const Tensor x = torch::randn({9, 8}).to(kGpu, dtype), value = x.clone().requires_grad_();
    torch::scaled_dot_product_attention(x, x, value, lowest).sum().backward();
    EXPECT_TRUE(agree(value.grad().sum(0, false, kFloat), torch::full({8}, 9.0), 1e-2));
  }
}

TEST_F(GpuAttention, TheResultMayBeWrittenBeforeBackward) {
  const Tensor x = torch::randn({1, 2, 9, 8}).to(kGpu, kHalf).requires_grad_();
  const auto slope = [&](const Tensor& y) { return torch::autograd::grad({y.sum()}, {x})[0]; };
  EXPECT_TRUE(agree(slope(torch::scaled_dot_product_attention(x, x, x).add_(5)),
                    slope(torch::scaled_dot_product_attention(x, x, x)), 2e-3));
}

TEST_F(GpuAttention, ALearnedBiasAndSecondDerivativesMatchTheCpus) {
  const Tensor start = torch::randn({2, 8, 8}).to(kHalf);
  const auto slope = [&](torch::Device device, torch::Dtype dtype) {
    const Tensor x = start.to(device, dtype).requires_grad_();
    const Tensor y = torch::scaled_dot_product_attention(x[0], x[0], x[0], x[1], 0, true);
    const Tensor first = torch::autograd::grad({y.sum()}, {x}, {}, true, true)[0];
    return torch::autograd::grad({(first * x).sum() + y.sum()}, {x})[0].to(kDouble);
  };
  EXPECT_TRUE(agree(slope(kGpu, kHalf), slope(torch::kCPU, kDouble), 2e-2));
}

TEST_F(GpuAttention, TrainsUnderAutocastWithoutWaiting) {
  allocator::enable(true);
  const Tensor x = torch::randn({1, 2, 9, 8}), mask = torch::rand({9, 9}) > 0.3;
  const Tensor expected = torch::scaled_dot_product_attention(x, x, x, mask);
  const Tensor leaf = x.to(kGpu).requires_grad_(), sees = mask.to(kGpu);
  const torch::autocast::Guard mixed(kGpu);
  Tensor y;
  {
    const NoWaiting no_waiting;
    for (const double dropout : {0.5, 0.0}) {
      y = torch::scaled_dot_product_attention(leaf, leaf, leaf, sees, dropout);
      y.sum().backward();
    }
  }
  EXPECT_TRUE(agree(y, expected.to(kHalf), 5e-3));
}

// The square root of the number of weights in a block.
int64_t block_side() {
  const at::cuda::Hardware gpu = at::cuda::OpScope("test", kGpu).hardware();
  return std::lround(std::sqrt(32.0 * gpu.multiprocessors * gpu.threads_per_multiprocessor));
}

TEST_F(GpuAttention, BlocksOfQueriesAddUpAndDropWhatForwardDropped) {
  const int64_t length = block_side() * 3 / 4 + 1;
  expect_the_cpus_attention({{1, 2, length, 2},
                             {1, 1, length - 7, 2},
                             3,
                             kFloat,
                             true,
                             torch::rand({length, length - 7}) > 0.5});
  // The output is linear in the values, so this holds only if both passes drop the same weights.
  const Tensor x = torch::randn({2, length, 2}, kGpu), seed = torch::randn_like(x);
  const Tensor value = torch::randn_like(x).requires_grad_();
  const Tensor y = torch::scaled_dot_product_attention(x, x, value, {}, 0.5, true);
  y.backward(seed);
  EXPECT_TRUE(agree((value.grad() * value).sum(), (y * seed).sum(), 1e-3));
  EXPECT_FALSE(agree(y, torch::scaled_dot_product_attention(x, x, value, {}, 0, true), 0.1));
}

TEST_F(GpuAttention, MemoryIsLinearInTheLength) {
  allocator::enable(true);
  const auto peak_bytes = [](int64_t length, torch::Dtype dtype) {
    const Tensor x = torch::randn({length, 8}).to(kGpu, dtype).requires_grad_();
    const Tensor padding = (torch::arange(length, kGpu) % 7 != 3).expand({length, length});
    const auto in_use = [] { return allocator::getDeviceStats(0).allocated_bytes[0]; };
    allocator::resetPeakStats(0);
    const int64_t before = in_use().current;
    torch::scaled_dot_product_attention(x, x, x, padding).sum().backward();
    return static_cast<double>(in_use().peak - before);
  };
  const int64_t length = block_side() / 128 * 128;
  for (const auto dtype : {kHalf, kFloat}) {
    const double of_short = peak_bytes(length, dtype);
    EXPECT_LT(peak_bytes(2 * length, dtype), 2.5 * of_short) << dtype;
  }
}

}  // namespace
}  // namespace on_gpu
