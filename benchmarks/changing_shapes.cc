// Trains on batches whose sizes change at every step, and prints the resident memory as it goes.
//
//   changing_shapes [STEPS]
#include <torch/torch.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <string>

namespace {

namespace nn = torch::nn;
using torch::Tensor;

double resident_mebibytes() {
  double total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * getpagesize() / (1 << 20);
}

// Each of these layers keeps something by shape: buffers, primitives or plans.
struct Net : nn::Module {
  Tensor forward(const Tensor& signal) {
    const Tensor spectrum = torch::fft::rfft(signal).abs();
    const Tensor features = conv(spectrum).relu().permute({2, 0, 1});
    return std::get<0>(recurrent(encoder(features)));
  }

  nn::Conv1d conv = register_module("conv", nn::Conv1d(nn::Conv1dOptions(32, 32, 5).padding(2)));
  nn::TransformerEncoderLayer encoder = register_module(
      "encoder",
      nn::TransformerEncoderLayer(nn::TransformerEncoderLayerOptions(32, 2).dim_feedforward(32)));
  nn::GRU recurrent = register_module("recurrent", nn::GRU(32, 4));
};

}  // namespace

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::stoi(argv[1]) : 100'000;
  Net net;
  torch::optim::Adam optimizer(net.parameters());
  std::mt19937 random;
  std::uniform_int_distribution<int64_t> batch(1, 12), length(2, 160);
  for (int step = 1; step <= steps; ++step) {
    optimizer.zero_grad();
    (net.forward(torch::randn({batch(random), 32, length(random)})) - 0.5).pow(2).mean().backward();
    optimizer.step();
    if (step % 10'000 == 0) std::printf("%7d steps: %.1f MiB\n", step, resident_mebibytes());
  }
}
