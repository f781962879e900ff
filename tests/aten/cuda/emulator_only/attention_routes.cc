// Which passes of attention reach cuDNN.
#include "taper/tests/aten/cuda/attention.h"
#include "taper/tests/aten/cuda/switches.h"
#include "taper/tests/emulator/emulator.h"

namespace on_gpu {
namespace {

using emulator::Fault;
using torch::kBFloat16, torch::kHalf, torch::Tensor;

using AttentionRoutes = GpuTest;

int64_t fused_passes(const AttentionCase& c, void (*between)() = [] {}) {
  const int64_t before = emulator::counts().attentions;
  expect_the_cpus_attention(c, between);
  return emulator::counts().attentions - before;
}

TEST_F(AttentionRoutes, HalfTypesGoThroughCudnnBothWays) {
  EXPECT_EQ(fused_passes({{1, 1, 8, 8}, {1, 1, 3, 8}, 16, kHalf}), 2);
  EXPECT_EQ(fused_passes({{2, 4, 9, 128}, {1, 2, 9, 128}, 8, kBFloat16, true}), 2);
  const Tensor padding = torch::rand({2, 1, 1, 9}) > 0.3, bias = torch::randn({9, 9});
  EXPECT_EQ(fused_passes({{2, 2, 9, 8}, {2, 2, 9, 8}, 8, kHalf, false, padding}), 2);
  EXPECT_EQ(fused_passes({{2, 2, 9, 8}, {2, 2, 9, 8}, 8, kHalf, true, bias}), 2);
}

TEST_F(AttentionRoutes, TheRestGoesInBlocks) {
  EXPECT_EQ(fused_passes({{1, 1, 8, 8}, {1, 1, 8, 8}, 8, torch::kFloat}), 0);
  EXPECT_EQ(fused_passes({{1, 1, 7, 8}, {1, 1, 8, 8}, 8, kHalf}), 0);
  EXPECT_EQ(fused_passes({{1, 1, 8, 8}, {1, 1, 8, 8}, 8, kHalf, true, torch::randn({8})}), 0);
  EXPECT_EQ(fused_passes({{1, 1, 8, 256}, {1, 1, 8, 256}, 8, kHalf}), 1);
  EXPECT_EQ(fused_passes({{1, 1, 8, 8}, {1, 1, 64, 8}, 8, kHalf, false, torch::randn({64})}), 1);
  const Switch exact(&at::Context::deterministicCuDNN, &at::Context::setDeterministicCuDNN, true);
  EXPECT_EQ(fused_passes({{1, 1, 8, 8}, {1, 1, 8, 8}, 8, kHalf}), 1);
}

TEST_F(AttentionRoutes, BackwardCanFollowAForwardThatCudnnDeclined) {
  emulator::plant(Fault::kDeclinedAttention);
  EXPECT_EQ(fused_passes({{1, 2, 9, 8}, {1, 1, 9, 8}, 8, kHalf, true, torch::randn({9, 9})},
                         [] { emulator::plant(Fault::kDeclinedAttention, false); }),
            1);
}

TEST_F(AttentionRoutes, InferenceOnSlicesOfOneProjectionCopiesNothing) {
  const Tensor projected = torch::randn({2, 9, 3, 2, 8}).to(kHalf);
  const auto attend = [](const Tensor& all) {
    const auto x = all.permute({2, 0, 3, 1, 4}).unbind();
    return torch::scaled_dot_product_attention(x[0], x[1], x[2], {}, 0, true);
  };
  const Tensor on_device = projected.to(kGpu);
  const int64_t before = emulator::counts().launches;
  const Tensor y = attend(on_device);
  EXPECT_EQ(emulator::counts().launches, before);
  EXPECT_TRUE(agree(y, attend(projected), 5e-3));
}

}  // namespace
}  // namespace on_gpu
