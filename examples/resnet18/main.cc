// Takes a ResNet-18 that has learned ImageNet, and fine-tunes it on Fashion-MNIST.

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/flags/usage.h>
#include <absl/strings/str_format.h>
#include <torch/torch.h>

#include <filesystem>
#include <iostream>

#include "examples/resnet18/model.h"

ABSL_FLAG(std::string, model, "", "The pretrained weights, or a folder with model.safetensors");
ABSL_FLAG(std::string, data, "",
          "The folder with Fashion-MNIST's four files. Without it, a small sample is used");
ABSL_FLAG(std::string, out, "runs/resnet18", "The folder for the TensorBoard log and the result");
ABSL_FLAG(int, epochs, 2, "Passes over the training images");
ABSL_FLAG(std::string, device, "cpu", "Where to train: cpu, cuda or cuda:N");
ABSL_FLAG(uint64_t, seed, 1, "Seed for the new layer and the shuffling");
ABSL_FLAG(int, threads, 0, "Threads to compute with, or 0 for one on each core");

namespace {

namespace fs = std::filesystem;
namespace F = torch::nn::functional;
using torch::Tensor;
using torch::data::datasets::MNIST;

constexpr char kUsage[] = R"(Fine-tunes a pretrained ResNet-18. To get the weights for --model:

  pip install huggingface_hub
  hf download timm/resnet18.a1_in1k model.safetensors --local-dir resnet18)";

constexpr int64_t kBatchSize = 64;
constexpr int64_t kSide = 64;

// 1. The model. Everything but the last layer, which knows ImageNet's thousand classes, is kept.

resnet::ResNet18 pretrained_model(const fs::path& weights) {
  resnet::ResNet18 model;
  torch::load(model, is_directory(weights) ? weights / "model.safetensors" : weights);
  model->fc = model->replace_module("fc", torch::nn::Linear(512, 10));
  return model;
}

// 2. The data, made to look like what the model was trained on: larger, in colour, standardized.

Tensor prepare(const Tensor& images) {
  const Tensor mean = torch::tensor({0.485, 0.456, 0.406}, images.options()).view({3, 1, 1});
  const Tensor deviation = torch::tensor({0.229, 0.224, 0.225}, images.options()).view({3, 1, 1});
  return (torch::upsample_bilinear2d(images, {kSide, kSide}, false) - mean) / deviation;
}

auto make_loader(MNIST dataset) {
  return torch::data::make_data_loader(dataset.map(torch::data::transforms::Stack<>()), kBatchSize);
}

double accuracy(resnet::ResNet18& model, const MNIST& dataset, torch::Device device) {
  const torch::NoGradGuard no_grad;
  model->eval();
  const auto loader = make_loader(dataset);
  int64_t correct = 0;
  for (const auto& batch : *loader) {
    const Tensor guesses = model(prepare(batch.data.to(device))).argmax(1).cpu();
    correct += guesses.eq(batch.target).sum().item<int64_t>();
  }
  return static_cast<double>(correct) / *dataset.size();
}

// 3. Training, with a log for `tensorboard --logdir`.

void fine_tune(resnet::ResNet18& model, const fs::path& data, int epochs, const fs::path& out,
               torch::Device device) {
  const MNIST train_set(data), test_set(data, MNIST::Mode::kTest);
  const auto loader = make_loader(train_set);
  const int64_t batches = (train_set.images().size(0) + kBatchSize - 1) / kBatchSize;
  model->to(device);
  torch::optim::AdamW optimizer(model->parameters());
  torch::optim::OneCycleLR schedule(optimizer, /*max_lr=*/2e-3, epochs * batches);

  const torch::monitor::SummaryWriter log(out, /*purge_step=*/0);
  log.add_image("inputs", torch::cat(train_set.images().slice(0, 0, 16).unbind(), 2), 0);
  int64_t step = 0;
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const std::string title = torch::str("epoch ", epoch, "/", epochs);
    torch::monitor::ProgressBar bar(title, batches);
    model->train();
    for (const auto& batch : *loader) {
      optimizer.zero_grad();
      const Tensor scores = model(prepare(batch.data.to(device)));
      const Tensor loss = F::cross_entropy(scores, batch.target.to(device));
      loss.backward();
      optimizer.step();
      schedule.step();

      log.add_scalar("loss", loss, ++step);
      bar.advance(1, absl::StrFormat("loss %.3f", loss.item<double>()));
    }
    const double share = accuracy(model, test_set, device);
    log.add_scalar("accuracy", share, step);
    log.add_histogram("fc.weight", model->fc->weight, step);
    std::cout << absl::StrFormat("%s: test accuracy %.2f%%", title, 100 * share) << std::endl;
  }
  torch::save(model, out / "fine_tuned.safetensors");
  std::cout << "Saved " << (out / "fine_tuned.safetensors").string() << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  absl::SetProgramUsageMessage(kUsage);
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  TORCH_CHECK(words.size() == 1, "unexpected argument '", words[1], "'; see --help");
  TORCH_CHECK(!absl::GetFlag(FLAGS_model).empty(), kUsage);
  const int epochs = absl::GetFlag(FLAGS_epochs);
  TORCH_CHECK(epochs > 0, "--epochs is ", epochs, " but must be at least 1");
  torch::manual_seed(absl::GetFlag(FLAGS_seed));
  if (const int threads = absl::GetFlag(FLAGS_threads)) torch::set_num_threads(threads);

  // `bazel run` starts a program in a folder of its own, and passes on the user's.
  fs::path data = absl::GetFlag(FLAGS_data);
  if (data.empty()) data = fs::absolute("examples/fashion_mnist_sample");
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY")) fs::current_path(folder);

  resnet::ResNet18 model = pretrained_model(absl::GetFlag(FLAGS_model));
  fine_tune(model, data, epochs, absl::GetFlag(FLAGS_out), absl::GetFlag(FLAGS_device));
} catch (const std::exception& error) {
  std::cerr << "resnet18: " << error.what() << '\n';
  return 1;
}
