// Times the `resnet` workload's training step on one rank and on all, with one thread and a batch
// of 32 for each, and estimates from that how it scales over a network.
//
//   tools/bazel run //benchmarks/scaling

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <torch/distributed.h>
#include <torch/torch.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

ABSL_FLAG(int, rounds, 10, "How often the three kinds of step take turns");
ABSL_FLAG(int, steps, 10, "Steps of one kind in a round");

namespace {

namespace nn = torch::nn;
using torch::Tensor;

constexpr int64_t kBatch = 32;

// The model of workloads.cc, which must stay one file.
struct Residual : nn::Module {
  explicit Residual(int64_t width) {
    const auto conv = nn::Conv2dOptions(width, width, 3).padding(1).bias(false);
    body =
        register_module("body", nn::Sequential(nn::Conv2d(conv), nn::BatchNorm2d(width), nn::ReLU(),
                                               nn::Conv2d(conv), nn::BatchNorm2d(width)));
  }
  Tensor forward(const Tensor& x) { return torch::relu(x + body->forward(x)); }
  nn::Sequential body{nullptr};
};

nn::Sequential resnet() {
  nn::Sequential net;
  int64_t channels = 3;
  for (const int64_t width : {16, 32, 64}) {
    net->push_back(
        nn::Conv2d(nn::Conv2dOptions(channels, width, 3).padding(1).stride(width == 16 ? 1 : 2)));
    for (int i = 0; i < 3; ++i) net->push_back(std::make_shared<Residual>(width));
    channels = width;
  }
  net->push_back(nn::AdaptiveAvgPool2d(1));
  net->push_back(nn::Flatten());
  net->push_back(nn::Linear(64, 10));
  return net;
}

template <class Model>
struct Trainer {
  void step() {
    optimizer.zero_grad();
    nn::functional::cross_entropy(model->forward(images), labels).backward();
    optimizer.step();
  }

  Model model;
  torch::optim::SGD optimizer{model->parameters(), torch::optim::SGDOptions(1e-3).momentum(0.9)};
  Tensor images = torch::randn({kBatch, 3, 32, 32});
  Tensor labels = torch::randint(10, {kBatch}, torch::kLong);
};

// The mean time of a step, from when all ranks start until the last has finished.
template <class Model>
double seconds_per_step(c10d::ProcessGroup& group, Trainer<Model>& trainer, bool takes_part) {
  const int steps = absl::GetFlag(FLAGS_steps);
  group.barrier()->wait();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; takes_part && i < steps; ++i) trainer.step();
  group.barrier()->wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / steps;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct Network {
  double bytes_per_second;
  double latency;
};
constexpr Network kNetworks[] = {{1e9 / 8, 100e-6}, {10e9 / 8, 50e-6}, {100e9 / 8, 5e-6}};

// Takes each collective for a check of log2(n) hops and a ring of 2(n - 1), with no overlap.
double network_seconds(const Network& network, double nodes, c10d::ProcessGroup::Traffic traffic) {
  const double hops = std::log2(nodes) + 2 * (nodes - 1);
  return static_cast<double>(traffic.operations) * hops * network.latency +
         2 * (nodes - 1) / nodes * static_cast<double>(traffic.bytes) / network.bytes_per_second;
}

void print_estimate(double alone, double together, c10d::ProcessGroup::Traffic traffic) {
  std::puts("\nEstimated throughput over one node's (not measured):\n");
  std::printf("| Nodes |");
  for (const Network& network : kNetworks) {
    std::printf(" %g Gbit/s, %g us |", network.bytes_per_second * 8e-9, network.latency * 1e6);
  }
  std::puts("\n|--:|--:|--:|--:|");
  for (int nodes = 2; nodes <= 64; nodes *= 2) {
    std::printf("| %d |", nodes);
    for (const Network& network : kNetworks) {
      std::printf(" %.1fx |",
                  nodes * alone / (together + network_seconds(network, nodes, traffic)));
    }
    std::puts("");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  absl::ParseCommandLine(argc, argv);
  const int rounds = absl::GetFlag(FLAGS_rounds);
  TORCH_CHECK(rounds > 0 && absl::GetFlag(FLAGS_steps) > 0,
              "--rounds and --steps must be positive");
  const auto group = torch::distributed::init_process_group();
  const int rank = group->getRank(), ranks = group->getSize();
  torch::set_num_threads(1);
  torch::manual_seed(rank);

  using Wrapped = nn::parallel::DistributedDataParallel<nn::SequentialImpl>;
  Trainer<nn::Sequential> plain{resnet()};
  Trainer<Wrapped> parallel{Wrapped(resnet(), group)};
  plain.step();
  const auto before = group->traffic();
  parallel.step();
  const c10d::ProcessGroup::Traffic traffic = {group->traffic().operations - before.operations,
                                               group->traffic().bytes - before.bytes};

  std::vector<double> alone, apart, together;
  for (int round = 0; round < rounds; ++round) {
    alone.push_back(seconds_per_step(*group, plain, rank == 0));
    apart.push_back(seconds_per_step(*group, plain, true));
    together.push_back(seconds_per_step(*group, parallel, true));
  }
  if (rank != 0) return 0;

  std::puts("| Run | Step | Images/s | Throughput |\n|---|--:|--:|--:|");
  const auto print = [&](const std::string& name, double seconds, int workers) {
    std::printf("| %s | %.1f ms | %.0f | %.2fx |\n", name.c_str(), seconds * 1e3,
                workers * kBatch / seconds, workers * median(alone) / seconds);
  };
  print("One process", median(alone), 1);
  print(torch::str(ranks, " processes that exchange nothing"), median(apart), ranks);
  print(torch::str(ranks, " ranks"), median(together), ranks);
  std::printf("\nEach step exchanges %ld bytes in %ld collectives.\n", traffic.bytes,
              traffic.operations);
  print_estimate(median(alone), median(together), traffic);
} catch (const std::exception& error) {
  std::fprintf(stderr, "scaling: %s\n", error.what());
  return 1;
}
