// A training run that saves after each step and resumes, and in which the last rank can go wrong.
//
//   job CHECKPOINT DEVICE [die | hang | throw | quit | never_start | one_allreduce]
#include <torch/distributed.h>
#include <torch/torch.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

namespace nn = torch::nn;
using namespace std::chrono_literals;

constexpr int64_t kSteps = 6, kFaultyStep = 3;

void train(const std::string& file, torch::Device device, const std::string& fault) {
  const auto group =
      torch::distributed::init_process_group(device, fault == "never_start" ? 1s : 180s);
  if (fault == "one_allreduce") {
    const torch::Tensor sum = torch::ones({}).to(device);
    group->barrier()->wait();
    group->allreduce({sum}, {.timeout = 2s})->wait();
    return void(std::printf("sum %f\n", sum.item<double>()));
  }

  torch::manual_seed(group->getRank());
  nn::Linear layer(4, 2);
  const torch::Tensor examples = torch::linspace(-1, 1, 256).view({64, 4}).to(device);
  layer->to(device);
  nn::parallel::DistributedDataParallel model(layer, group);
  torch::optim::Adam optimizer(model->parameters(), 0.1);
  torch::data::samplers::DistributedRandomSampler sampler(64, group->getSize(), group->getRank());

  int64_t step = 0;
  torch::serialize::Checkpoint run;
  run.add("model", model).add("optimizer", optimizer).add("sampler", sampler).add("step", step);
  if (std::filesystem::exists(file)) torch::load(run, file);
  if (group->getRank() == 0) std::printf("starting at step %ld\n", step);

  while (step < kSteps) {
    if (step == kFaultyStep && !fault.empty()) {
      group->barrier()->wait();  // The last checkpoint is written.
      if (fault == "hang") group->setTimeout(300ms);
      if (group->getRank() == group->getSize() - 1) {
        if (fault == "quit") return;
        TORCH_CHECK(fault != "throw", "planted");
        std::raise(fault == "die" ? SIGKILL : SIGSTOP);
      }
    }
    const std::vector<size_t> rows = *sampler.next(2);
    optimizer.zero_grad();
    (model(examples[rows[0]]) * model(examples[rows[1]])).sum().backward();
    optimizer.step();
    ++step;
    if (group->getRank() == 0) torch::save(run, file);
  }
  if (group->getRank() == 0) std::printf("weights %a\n", layer->weight.norm().item<double>());
}

}  // namespace

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string fault = argc > 3 ? argv[3] : "";
  if (fault == "never_start" && std::string(std::getenv("OMPI_COMM_WORLD_RANK")) == "1") pause();
  train(argv[1], torch::Device(argv[2]), fault);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  // A rank that has timed out ends the job even if it claims that all is well.
  return argc > 3 && argv[3] == std::string("hang") ? 0 : 1;
}
