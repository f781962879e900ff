// The program whose build time is measured. It fits a line, and fails if the fit is poor.
#include <torch/torch.h>

int main() {
  torch::nn::Linear model(4, 1);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  const torch::Tensor x = torch::randn({64, 4}), y = x.sum(1, true);
  for (int step = 0; step < 200; ++step) {
    optimizer.zero_grad();
    torch::mse_loss(model(x), y).backward();
    optimizer.step();
  }
  return torch::mse_loss(model(x), y).item<float>() < 1e-4 ? 0 : 1;
}
