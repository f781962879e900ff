// Training steps of models unlike those of workloads.cc, with odd sizes and in float64 too, which
// show whether the gains carry over. It takes the same flags and prints the same line, and also:
//
//   --callers N   Trains N copies at once, each on a thread of its own, and gives the mean time.
#include <torch/torch.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <vector>

namespace {

namespace nn = torch::nn;
namespace F = nn::functional;
using torch::Tensor;

struct Model {
  std::shared_ptr<nn::Module> net;
  std::function<Tensor()> loss;
};

Model regression(nn::Sequential net, torch::IntArrayRef sizes, torch::Dtype dtype = torch::kFloat) {
  net->to(dtype);
  const Tensor x = torch::randn(sizes).to(dtype);
  return {net.ptr(), [net, x]() mutable { return (net->forward(x) - 1).pow(2).mean(); }};
}

nn::Conv2d conv(int64_t in, int64_t out, int64_t width, int64_t stride = 1, int64_t groups = 1) {
  return nn::Conv2d(
      nn::Conv2dOptions(in, out, width).stride(stride).padding(width / 2).groups(groups));
}

Model odd_mlp(torch::Dtype dtype) {
  return regression(
      nn::Sequential(nn::Linear(301, 417), nn::SiLU(), nn::Dropout(0.2), nn::Linear(417, 199),
                     nn::BatchNorm1d(199), nn::ELU(), nn::Linear(199, 7)),
      {93, 301}, dtype);
}

Model odd_cnn(torch::Dtype dtype) {
  return regression(
      nn::Sequential(conv(3, 21, 5), nn::LeakyReLU(), nn::AvgPool2d(2), conv(21, 45, 3),
                     nn::BatchNorm2d(45), nn::ReLU(), conv(45, 37, 3, 2), nn::AdaptiveMaxPool2d(3)),
      {11, 3, 45, 39}, dtype);
}

Model mobile_net() {
  nn::Sequential net(conv(3, 24, 3, 2));
  for (int64_t stride : {1, 2, 1}) {
    net->extend(*nn::Sequential(conv(24, 96, 1), nn::BatchNorm2d(96), nn::ReLU6(),
                                conv(96, 96, 3, stride, 96), nn::BatchNorm2d(96), nn::ReLU6(),
                                conv(96, 24, 1)));
  }
  return regression(net, {8, 3, 75, 75});
}

Model autoencoder() {
  return regression(nn::Sequential(conv(1, 24, 3), nn::GroupNorm(4, 24), nn::SiLU(),
                                   conv(24, 48, 3, 2), nn::GroupNorm(4, 48), nn::SiLU(),
                                   nn::ConvTranspose2d(
                                       nn::ConvTranspose2dOptions(48, 24, 4).stride(2).padding(1)),
                                   nn::Upsample(nn::UpsampleOptions()
                                                    .size(std::vector<int64_t>{75, 75})
                                                    .mode(torch::kBilinear)
                                                    .align_corners(false)),
                                   conv(24, 1, 1)),
                    {6, 1, 50, 50});
}

Model audio_cnn() {
  nn::Sequential net(nn::Conv1d(nn::Conv1dOptions(1, 40, 9).stride(4)));
  for (int64_t dilation : {1, 3, 9}) {
    net->extend(
        *nn::Sequential(nn::Conv1d(nn::Conv1dOptions(40, 80, 3).dilation(dilation)), nn::GLU(1)));
  }
  return regression(net, {7, 1, 6000});
}

Model encoder(torch::Dtype dtype) {
  nn::TransformerEncoder net(nn::TransformerEncoderOptions(
      nn::TransformerEncoderLayerOptions(120, 5).dim_feedforward(300), 2));
  net->to(dtype);
  const Tensor x = torch::randn({77, 9, 120}).to(dtype);
  const Tensor padding = torch::arange(77) >= torch::arange(69, 78).unsqueeze(1);
  return {net.ptr(), [=]() mutable { return (net(x, Tensor(), padding) - x).pow(2).mean(); }};
}

Model long_attention() {
  nn::Linear net(96, 288);
  const Tensor x = torch::randn({1, 3001, 96});
  return {net.ptr(), [=]() mutable {
            const Tensor heads = net(x).view({1, -1, 3, 2, 48}).permute({2, 0, 3, 1, 4});
            return torch::scaled_dot_product_attention(heads[0], heads[1], heads[2], {}, 0.0, true)
                .pow(2)
                .mean();
          }};
}

Model gru() {
  nn::GRU net(nn::GRUOptions(37, 90).bidirectional(true));
  const Tensor x = torch::randn({61, 13, 37});
  return {net.ptr(), [=]() mutable { return (std::get<0>(net(x)) - 1).pow(2).mean(); }};
}

Model recommender() {
  nn::Embedding net(20011, 50);
  const Tensor pairs = (torch::rand({2, 3000}) * 20011).to(torch::kLong);
  const Tensor liked = torch::rand({3000}).round();
  return {net.ptr(), [=]() mutable {
            return F::binary_cross_entropy_with_logits((net(pairs[0]) * net(pairs[1])).sum(1),
                                                       liked);
          }};
}

const std::map<std::string, std::function<Model()>> kModels = {
    {"audio_cnn", audio_cnn},
    {"autoencoder", autoencoder},
    {"encoder", [] { return encoder(torch::kFloat); }},
    {"encoder_f64", [] { return encoder(torch::kDouble); }},
    {"gru", gru},
    {"long_attention", long_attention},
    {"mobile_net", mobile_net},
    {"odd_cnn", [] { return odd_cnn(torch::kFloat); }},
    {"odd_cnn_f64", [] { return odd_cnn(torch::kDouble); }},
    {"odd_mlp", [] { return odd_mlp(torch::kFloat); }},
    {"odd_mlp_f64", [] { return odd_mlp(torch::kDouble); }},
    {"recommender", recommender},
};

double mean_microseconds(const Model& model, double seconds) {
  using Clock = std::chrono::steady_clock;
  torch::optim::Adam optimizer(model.net->parameters(), 1e-4);
  Clock::time_point start;
  std::chrono::duration<double> took(0);
  int steps = -2;  // The first two warm up.
  for (; steps < 3 || took.count() < seconds; ++steps) {
    if (steps <= 0) start = Clock::now();
    optimizer.zero_grad();
    model.loss().backward();
    optimizer.step();
    took = Clock::now() - start;
  }
  return took.count() * 1e6 / steps;
}

void report(const std::string& name, double seconds, int callers) {
  std::vector<Model> copies(callers);
  std::generate(copies.begin(), copies.end(), [&] {
    torch::manual_seed(0);
    return kModels.at(name)();
  });

  // The libraries drop different elements, so they are compared without dropout.
  const Model& first = copies[0];
  first.net->eval();
  const Tensor loss = first.loss();
  const Tensor gradient =
      nn::utils::parameters_to_vector(torch::autograd::grad({loss}, first.net->parameters()));
  const Tensor direction = torch::arange(gradient.numel(), torch::kDouble).sin();
  const double pattern = ((gradient * direction).sum() / gradient.norm()).item<double>();
  first.net->train();

  std::vector<std::future<double>> others;
  for (int i = 1; i < callers; ++i) {
    others.push_back(std::async(std::launch::async, mean_microseconds, copies[i], seconds));
  }
  double total = mean_microseconds(first, seconds);
  for (std::future<double>& other : others) total += other.get();
  std::printf("%-15s %12.1f %12.6g %8.4f\n", name.c_str(), total / callers, loss.item<double>(),
              pattern);
}

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string, std::string> flags = {
      {"--callers", "1"}, {"--seconds", "1"}, {"--threads", "1"}, {"--device", "cpu"}};
  std::vector<std::string> names;
  for (int i = 1; i < argc; ++i) {
    if (argv[i] == std::string("--list")) {
      for (const auto& model : kModels) std::puts(model.first.c_str());
    } else if (flags.count(argv[i]) > 0 && i + 1 < argc) {
      flags[argv[i]] = argv[i + 1];
      ++i;
    } else {
      names.emplace_back(argv[i]);
    }
  }
  TORCH_CHECK(flags["--device"] == "cpu", "these models run on the CPU only");
  torch::set_num_threads(std::stoi(flags["--threads"]));
  for (const std::string& name : names) {
    report(name, std::stod(flags["--seconds"]), std::stoi(flags["--callers"]));
  }
}
