// One step of a 64-layer network, plainly and in 8 checkpoints of 8 layers. Prints the peak memory
// beyond the parameters and their gradients, and fails unless the gradients are the same.
#include <c10/core/CPUAllocator.h>
#include <torch/torch.h>

#include <chrono>
#include <cstdio>
#include <vector>

namespace {

namespace nn = torch::nn;
using torch::Tensor;

constexpr int kSegments = 8, kLayersPerSegment = 8, kWidth = 256, kBatch = 2048;

struct Step {
  double mebibytes, milliseconds;
  std::vector<Tensor> gradients;
};

Step run_step(std::vector<nn::Sequential>& segments, bool checkpoints) {
  torch::manual_seed(1);
  for (nn::Sequential& segment : segments) segment->zero_grad(/*set_to_none=*/false);
  Tensor x = torch::randn({kBatch, kWidth});
  c10::cpu_cache::empty_cache();
  const size_t before = c10::cpu_cache::stats().live_bytes;
  const auto start = std::chrono::steady_clock::now();

  for (nn::Sequential& segment : segments) {
    const auto layers = [&segment](const Tensor& input) { return segment->forward(input); };
    x = checkpoints ? torch::autograd::checkpoint(layers, x) : layers(x);
  }
  x.square().mean().backward();

  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  Step step{(c10::cpu_cache::stats().peak_live_bytes - before) / 0x1p20, time.count(), {}};
  for (const nn::Sequential& segment : segments) {
    for (const Tensor& parameter : segment->parameters()) {
      step.gradients.push_back(parameter.grad().clone());
    }
  }
  return step;
}

}  // namespace

int main() {
  std::vector<nn::Sequential> segments(kSegments);
  for (nn::Sequential& segment : segments) {
    for (int i = 0; i < kLayersPerSegment; ++i) {
      segment->push_back(nn::Linear(kWidth, kWidth));
      segment->push_back(nn::Tanh());
      segment->push_back(nn::Dropout(0.1));
    }
  }
  run_step(segments, false);  // Makes the gradients' buffers.
  const Step plain = run_step(segments, false), saving = run_step(segments, true);
  for (size_t i = 0; i < plain.gradients.size(); ++i) {
    TORCH_CHECK(plain.gradients[i].equal(saving.gradients[i]), "gradient ", i, " differs");
  }
  std::printf("plain         %6.1f MiB  %6.0f ms\n", plain.mebibytes, plain.milliseconds);
  std::printf("checkpointed  %6.1f MiB  %6.0f ms\n", saving.mebibytes, saving.milliseconds);
  std::printf("%.1fx less memory, and the same gradients bit for bit\n",
              plain.mebibytes / saving.mebibytes);
}
