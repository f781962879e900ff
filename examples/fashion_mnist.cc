// Trains a small convolutional network to recognize the ten kinds of clothing in Fashion-MNIST.
// Everything here is LibTorch's API, apart from the progress bar.

#include <torch/torch.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <indicators/progress_bar.hpp>
#include <numbers>
#include <optional>
#include <stdexcept>
#include <string>

namespace {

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

nn::Sequential make_model() {
  return nn::Sequential(ConvBlock(1, 32), ConvBlock(32, 64), nn::Flatten(),
                        nn::Linear(64 * 7 * 7, 128), nn::ReLU(), nn::Dropout(0.2),
                        nn::Linear(128, 10));
}

// 2. The data. A loader shuffles the images, standardizes them with the training set's mean and
// deviation, and stacks them into [batch, 1, 28, 28] tensors.

constexpr size_t kBatchSize = 64;

auto make_loader(MNIST dataset) {
  namespace transforms = torch::data::transforms;
  return torch::data::make_data_loader(
      dataset.map(transforms::Normalize<>(0.286, 0.353)).map(transforms::Stack<>()), kBatchSize);
}

// 3. The display: one line for each epoch, which a terminal sees grow.

class Progress {
 public:
  Progress(int epoch, int epochs, size_t images) : total_(images) {
    const std::string title = torch::str("epoch ", epoch + 1, "/", epochs, " ");
    bar_.set_option(indicators::option::PrefixText{title});
    bar_.set_option(indicators::option::BarWidth{30});
    bar_.set_option(indicators::option::MaxProgress{images});
  }

  void add(size_t images, double mean_loss) {
    done_ += images;
    loss_sum_ += mean_loss * images;
    if (done_ < total_ && !isatty(STDOUT_FILENO)) return;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    char text[64];
    std::snprintf(text, sizeof text, "loss %.3f, %5.0f images/s", loss_sum_ / done_,
                  done_ / elapsed.count());
    bar_.set_option(indicators::option::PostfixText{text});
    bar_.set_progress(done_);
  }

  // How much of the epoch is done, from 0 to 1.
  double fraction() const { return static_cast<double>(done_) / total_; }

 private:
  indicators::ProgressBar bar_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  size_t total_;
  size_t done_ = 0;
  double loss_sum_ = 0;
};

// 4. Testing. In eval mode dropout is off, and batch normalization uses its running statistics.

double accuracy(nn::Sequential& model, const MNIST& dataset) {
  const torch::NoGradGuard no_grad;
  model->eval();
  const auto loader = make_loader(dataset);
  int64_t correct = 0;
  for (const auto& batch : *loader) {
    correct += model->forward(batch.data).argmax(1).eq(batch.target).sum().item<int64_t>();
  }
  return static_cast<double>(correct) / *dataset.size();
}

// 5. Training. The learning rate falls to zero along half a cosine, so that the last steps settle
// the weights.

constexpr double kLearningRate = 1e-3;

void train(const std::string& folder, int epochs) {
  const MNIST train_set(folder);
  const MNIST test_set(folder, MNIST::Mode::kTest);
  std::printf("%zu training images, %zu test images, %d threads\n", *train_set.size(),
              *test_set.size(), torch::get_num_threads());

  nn::Sequential model = make_model();
  torch::optim::Adam optimizer(model->parameters(), kLearningRate);
  const auto loader = make_loader(train_set);

  for (int epoch = 0; epoch < epochs; ++epoch) {
    Progress progress(epoch, epochs, *train_set.size());
    model->train();
    for (const auto& batch : *loader) {
      const double angle = std::numbers::pi * (epoch + progress.fraction()) / epochs;
      optimizer.param_groups()[0].options().set_lr(kLearningRate * (1 + std::cos(angle)) / 2);

      optimizer.zero_grad();
      torch::Tensor loss = nn::functional::cross_entropy(model->forward(batch.data), batch.target);
      loss.backward();
      optimizer.step();

      progress.add(batch.data.size(0), loss.item<double>());
    }
    std::printf("  test accuracy %.2f%%\n", 100 * accuracy(model, test_set));
  }
}

// 6. The command line.

constexpr const char* kHelp = R"(Trains a convolutional network on Fashion-MNIST.

Usage: tools/bazel run //examples:fashion_mnist -- [OPTION]...

  --data DIR    The folder with the dataset's four files, plain or gzipped.
                Debian's package dataset-fashion-mnist puts them in
                /usr/share/datasets/fashion-mnist. Default: a small sample.
  --epochs N    Passes over the training images. Default: 5.
  --seed N      Seed for the weights, the shuffling and dropout. Default: 1.
  --threads N   Threads to compute with. Default: one for each core.
  --help        Shows this text.
)";

struct Options {
  std::optional<std::string> data;
  int epochs = 5;
  int seed = 1;
  int threads = torch::get_num_threads();
  bool help = false;
};

int parse_number(const std::string& flag, const std::string& text, int least) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0' || number < least) {
    throw std::invalid_argument(
        torch::str(flag, " takes a whole number from ", least, " up, not '", text, "'"));
  }
  return number;
}

// `bazel run` starts a program in a folder of its own, and passes on the user's.
std::string as_the_user_means_it(const std::string& path) {
  const char* users_folder = std::getenv("BUILD_WORKING_DIRECTORY");
  return std::filesystem::path(users_folder ? users_folder : "") / path;
}

Options parse_options(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    const std::string flag = argument.substr(0, argument.find('='));
    const auto value = [&]() -> std::string {
      if (flag != argument) return argument.substr(flag.size() + 1);
      if (++i == argc) throw std::invalid_argument(flag + " needs a value; see --help");
      return argv[i];
    };
    if (flag == "--data") {
      options.data = as_the_user_means_it(value());
    } else if (flag == "--epochs") {
      options.epochs = parse_number(flag, value(), 1);
    } else if (flag == "--seed") {
      options.seed = parse_number(flag, value(), 0);
    } else if (flag == "--threads") {
      options.threads = parse_number(flag, value(), 1);
    } else if (flag == "--help" || flag == "-h") {
      options.help = true;
    } else {
      throw std::invalid_argument("unknown option '" + argument + "'; see --help");
    }
  }
  return options;
}

}  // namespace

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A log file gets each line as it is printed.
  const Options options = parse_options(argc, argv);
  if (options.help) {
    std::fputs(kHelp, stdout);
    return 0;
  }
  if (!options.data) {
    std::puts("Training on a small sample of Fashion-MNIST, (c) 2017 Zalando SE.");
    std::puts("Pass --data DIR for the whole set; --help says where to get it.");
  }
  torch::manual_seed(options.seed);
  torch::set_num_threads(options.threads);
  train(options.data.value_or("examples/fashion_mnist_sample"), options.epochs);
} catch (const std::exception& error) {
  std::fprintf(stderr, "fashion_mnist: %s\n", error.what());
  return 1;
}
