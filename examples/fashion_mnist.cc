// Trains a small convolutional network to recognize the ten kinds of clothing in Fashion-MNIST.
// fashion_mnist.h has the model and the data, and this file the training loop. Everything here is
// LibTorch's API, apart from the flags and the progress bar.

#include "fashion_mnist.h"

#include <absl/strings/str_format.h>

namespace fashion_mnist {

void train(const std::string& folder, int epochs, torch::Device device) {
  const MNIST train_set(folder);
  const MNIST test_set(folder, MNIST::Mode::kTest);
  std::printf("%zu training images, %zu test images, on %s with %d threads\n", *train_set.size(),
              *test_set.size(), device.str().c_str(), torch::get_num_threads());

  nn::Sequential model = make_model();
  model->to(device);
  torch::optim::Adam optimizer(model->parameters(), kLearningRate);
  const auto loader = make_loader(train_set);

  for (int epoch = 0; epoch < epochs; ++epoch) {
    const std::string title = torch::str("epoch ", epoch + 1, "/", epochs);
    torch::monitor::ProgressBar progress(title, train_set.images().size(0));
    double loss_sum = 0;
    model->train();
    for (const auto& batch : *loader) {
      schedule(optimizer, (epoch + progress.fraction()) / epochs);

      const torch::Tensor images = batch.data.to(device, /*non_blocking=*/true);
      const torch::Tensor labels = batch.target.to(device, /*non_blocking=*/true);
      optimizer.zero_grad();
      torch::Tensor loss = nn::functional::cross_entropy(model->forward(images), labels);
      loss.backward();
      optimizer.step();

      const auto mean_loss = loss.item<double>();
      loss_sum += mean_loss * images.size(0);
      progress.advance(images.size(0), absl::StrFormat("loss %.3f", mean_loss));
    }
    const double rate = progress.rate();
    std::printf("%s: loss %.3f, %5.0f images/s, test accuracy %.2f%%\n", title.c_str(),
                loss_sum / *train_set.size(), rate, 100 * accuracy(model, test_set, device));
  }
}

}  // namespace fashion_mnist

int main(int argc, char** argv) try {
  fashion_mnist::parse_flags(argc, argv);
  torch::manual_seed(absl::GetFlag(FLAGS_seed));
  if (const int threads = absl::GetFlag(FLAGS_threads)) torch::set_num_threads(threads);
  fashion_mnist::train(fashion_mnist::data_folder(), absl::GetFlag(FLAGS_epochs),
                       absl::GetFlag(FLAGS_device));
} catch (const std::exception& error) {
  std::fprintf(stderr, "fashion_mnist: %s\n", error.what());
  return 1;
}
