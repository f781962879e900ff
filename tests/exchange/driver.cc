// What the Python tests ask of Taper: `driver COMMAND INPUT OUTPUT`.
#include <torch/torch.h>

#include <iostream>
#include <map>

#include "examples/gpt2/model.h"
#include "examples/gpt2/tokenizer.h"
#include "examples/resnet18/model.h"

namespace {

namespace fs = std::filesystem;
namespace nn = torch::nn;
using torch::Tensor;
using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;

void copy(const std::string& input, const std::string& output) {
  torch::IValue value;
  torch::load(value, input);
  torch::save(value, output);
}

// Takes three more steps of a run.
template <class Optimizer>
void resume(const std::string& input, const std::string& output) {
  nn::Sequential net(nn::Linear(nn::LinearOptions(3, 4).bias(false)), nn::BatchNorm1d(4),
                     nn::Tanh(), nn::Linear(4, 1));
  net->to(torch::kDouble);
  Optimizer optimizer(net->parameters(), 1.0);
  torch::optim::CosineAnnealingLR schedule(optimizer, 20);
  torch::serialize::Checkpoint run;
  run.add("model", net).add("optimizer", optimizer).add("scheduler", schedule);
  run.add("generator", at::detail::getDefaultCPUGenerator());
  torch::load(run, input);
  for (int step = 0; step < 3; ++step) {
    const Tensor x = torch::randn({5, 3}, torch::kDouble);
    optimizer.step([&] {
      optimizer.zero_grad();
      Tensor loss = torch::mse_loss(net->forward(x), x.prod(1, true));
      loss.backward();
      return loss;
    });
    schedule.step();
  }
  torch::save(run, output);
}

void script(const std::string& input, const std::string& output) {
  const torch::jit::Module module = torch::jit::load(input);
  OutputArchive result, parameters, buffers;
  for (const auto& [name, value] : module.named_parameters()) parameters.write(name, value);
  for (const auto& [name, value] : module.named_buffers()) buffers.write(name, value);
  result.write("parameters", parameters);
  result.write("buffers", buffers);
  result.write("labels", module.attr("labels"));
  result.save_to(output);
}

void log_run(const std::string& input, const std::string& output) {
  InputArchive values;
  values.load_from(input);
  {
    const torch::monitor::SummaryWriter log(output);
    for (int step = 0; step < 5; ++step) log.add_scalar("loss/træn", step / 4.0, step);
    log.add_histogram("weights", values.get<Tensor>("weights"), 1, /*bins=*/4);
    for (const char* tag : {"grey", "colour"}) log.add_image(tag, values.get<Tensor>(tag), 2);
  }
  const torch::monitor::SummaryWriter resumed(output, /*purge_step=*/3);
  resumed.add_scalar("loss/træn", torch::tensor(-1), 3);
}

// The input has a model's folder, a text, and how many steps to fine-tune on it for.
void run_gpt2(const std::string& input, const std::string& output) {
  InputArchive task;
  task.load_from(input);
  const fs::path folder = task.get<std::string>("folder");
  gpt2::Model model(gpt2::read_config(folder / "config.json"));
  model.load_pretrained(folder);
  model.eval();
  const Tensor tokens =
      torch::tensor(gpt2::Tokenizer(folder).encode(task.get<std::string>("text")));
  const Tensor batch = tokens.slice(0, 0, 64).view({2, 32});

  OutputArchive result;
  result.write("tokens", tokens);
  result.write("logits", model.forward(batch).detach());
  std::vector<gpt2::Memory> memory;
  model.forward(batch.slice(1, 0, -1), &memory);
  result.write("last_logits", model.forward(batch.slice(1, -1), &memory).detach());

  std::vector<double> losses(task.get<size_t>("steps"));
  torch::optim::AdamW optimizer(model.parameters(), 5e-5);
  for (double& loss : losses) {
    optimizer.zero_grad();
    const Tensor error = model.loss(batch);
    error.backward();
    optimizer.step();
    loss = error.item<double>();
  }
  result.write("losses", losses);
  result.save_to(output);
}

void run_resnet(const std::string& input, const std::string& output) {
  InputArchive task;
  task.load_from(input);
  resnet::ResNet18 model;
  torch::load(model, task.get<std::string>("file"));
  model->eval();
  torch::save(model(task.get<Tensor>("images")).detach(), output);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const std::string&, const std::string&)> commands = {
      {"copy", copy},
      {"SGD", resume<torch::optim::SGD>},
      {"Adam", resume<torch::optim::Adam>},
      {"AdamW", resume<torch::optim::AdamW>},
      {"RMSprop", resume<torch::optim::RMSprop>},
      {"Adagrad", resume<torch::optim::Adagrad>},
      {"LBFGS", resume<torch::optim::LBFGS>},
      {"script", script},
      {"log", log_run},
      {"gpt2", run_gpt2},
      {"resnet", run_resnet},
  };
  TORCH_CHECK(argc == 4 && commands.contains(argv[1]), "usage: driver COMMAND INPUT OUTPUT");
  commands.at(argv[1])(argv[2], argv[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
