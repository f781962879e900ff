// Loads a file of weights and reads them all. Prints the seconds that took, the peak resident
// bytes, and their sum. benchmarks/load_weights.py runs it beside Python.
#include <torch/torch.h>

#include <chrono>
#include <fstream>
#include <iostream>

int main(int argc, char** argv) try {
  TORCH_CHECK(argc == 4, "usage: load_weights load|map FILE THREADS");
  torch::set_num_threads(std::stoi(argv[3]));
  const auto start = std::chrono::steady_clock::now();
  torch::OrderedDict<std::string, torch::Tensor> weights;
  torch::serialize::InputArchive archive;
  argv[1] == std::string("map") ? archive.map_from(argv[2]) : archive.load_from(argv[2]);
  archive >> weights;
  double sum = 0;
  for (const auto& weight : weights) sum += weight->sum().item<double>();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  // `getrusage` would count the parent's memory from before the `exec`.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  int64_t kibibytes = 0;
  status >> kibibytes;
  std::cout << elapsed.count() << ' ' << kibibytes * 1024 << ' ' << sum << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
