// What fashion_mnist.cc and fashion_mnist_distributed.cc share: all but their training loops.
#pragma once

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/flags/usage.h>
#include <torch/torch.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <numbers>
#include <string>
#include <vector>

ABSL_FLAG(std::string, data, "",
          "The folder with the dataset's four files, plain or gzipped. Debian's package "
          "dataset-fashion-mnist puts them in /usr/share/datasets/fashion-mnist. Without it, a "
          "small sample is used");
ABSL_FLAG(std::string, device, "cpu", "Where to train: cpu, cuda or cuda:N");
ABSL_FLAG(int, epochs, 5, "Passes over the training images");
ABSL_FLAG(uint64_t, seed, 1, "Seed for the weights, the shuffling and dropout");
ABSL_FLAG(int, threads, 0, "Threads to compute with, or 0 for one on each core");

namespace fashion_mnist {

namespace nn = torch::nn;
using torch::data::datasets::MNIST;

// 1. The model. Two convolution blocks halve the image twice, from 28 pixels to 7, and two linear
// layers turn what they found into a score for each class.

struct ConvBlockImpl : nn::Module {
  // Batch normalization adds a bias of its own, so the convolution needs none.
  ConvBlockImpl(int64_t inputs, int64_t outputs)
      : conv(nn::Conv2dOptions(inputs, outputs, 3).padding(1).bias(false)), norm(outputs) {
    register_module("conv", conv);
    register_module("norm", norm);
  }

  torch::Tensor forward(const torch::Tensor& x) {
    return torch::relu(torch::max_pool2d(norm(conv(x)), 2));
  }

  nn::Conv2d conv;
  nn::BatchNorm2d norm;
};
TORCH_MODULE(ConvBlock);

inline nn::Sequential make_model() {
  return nn::Sequential(ConvBlock(1, 32), ConvBlock(32, 64), nn::Flatten(),
                        nn::Linear(64 * 7 * 7, 128), nn::ReLU(), nn::Dropout(0.2),
                        nn::Linear(128, 10));
}

// 2. The data. A loader shuffles the images, standardizes them with the training set's mean and
// deviation, and stacks them into [batch, 1, 28, 28] tensors.

constexpr size_t kBatchSize = 64;

inline auto batches_of(MNIST dataset) {
  namespace transforms = torch::data::transforms;
  return dataset.map(transforms::Normalize<>(0.286, 0.353)).map(transforms::Stack<>());
}

inline auto make_loader(const MNIST& dataset) {
  return torch::data::make_data_loader(batches_of(dataset), kBatchSize);
}

// 3. Testing. In eval mode dropout is off, and batch normalization uses its running statistics.

inline double accuracy(nn::Sequential& model, const MNIST& dataset, torch::Device device) {
  const torch::NoGradGuard no_grad;
  model->eval();
  const auto loader = make_loader(dataset);
  int64_t correct = 0;
  for (const auto& batch : *loader) {
    const torch::Tensor guesses = model->forward(batch.data.to(device)).argmax(1).cpu();
    correct += guesses.eq(batch.target).sum().item<int64_t>();
  }
  return static_cast<double>(correct) / *dataset.size();
}

// 4. The learning rate. It falls to zero along half a cosine as the run's progress goes from 0 to
// 1, so that the last steps settle the weights.

constexpr double kLearningRate = 1e-3;

inline void schedule(torch::optim::Optimizer& optimizer, double progress) {
  const double share = (1 + std::cos(std::numbers::pi * progress)) / 2;
  optimizer.param_groups()[0].options().set_lr(kLearningRate * share);
}

// 5. The command line.

inline void parse_flags(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A log file gets each line as it is printed.
  absl::SetProgramUsageMessage("Trains a convolutional network on Fashion-MNIST.");
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  TORCH_CHECK(words.size() == 1, "unexpected argument '", words[1], "'; see --help");
  const int epochs = absl::GetFlag(FLAGS_epochs);
  TORCH_CHECK(epochs > 0, "--epochs is ", epochs, " but must be at least 1");
}

inline std::string data_folder(bool is_quiet = false) {
  const std::string given = absl::GetFlag(FLAGS_data);
  if (given.empty() && !is_quiet) {
    std::puts("Training on a small sample of Fashion-MNIST, (c) 2017 Zalando SE.");
    std::puts("Pass --data DIR for the whole set; --help says where to get it.");
  }
  if (given.empty()) return "examples/fashion_mnist_sample";
  // `bazel run` starts a program in a folder of its own, and passes on the user's.
  const char* users_folder = std::getenv("BUILD_WORKING_DIRECTORY");
  return std::filesystem::path(users_folder ? users_folder : "") / given;
}

}  // namespace fashion_mnist
