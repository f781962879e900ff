// Builds a chain of ops on one number, differentiates it and frees it. It is LibTorch's API.
// Prints the peak resident bytes and the nanoseconds for each node.
//
//   long_chain add|mul|sin LENGTH
#include <sys/resource.h>
#include <torch/torch.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace {

double peak_bytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

// `add` saves nothing, `mul` a constant that all nodes share, and `sin` a tensor of its own.
void run(const std::string& op, int length) {
  const torch::Tensor x = torch::zeros({1}, torch::requires_grad()), one = torch::ones({1});
  const bool adds = op == "add", multiplies = op == "mul";
  torch::Tensor y = x;
  for (int i = 0; i < length; ++i) y = adds ? y + 1 : multiplies ? y * one : y.sin();
  y.backward();
  TORCH_CHECK(x.grad().item<double>() == 1, "the gradient is wrong");
}

}  // namespace

int main(int argc, char** argv) {
  TORCH_CHECK(argc == 3, "usage: long_chain add|mul|sin LENGTH");
  const int length = std::stoi(argv[2]);
  run(argv[1], 10);
  const double bytes_before = peak_bytes();
  const auto start = std::chrono::steady_clock::now();
  run(argv[1], length);
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("%f %f\n", (peak_bytes() - bytes_before) / length, time.count() / length);
}
