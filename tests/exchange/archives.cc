// Built against LibTorch, `archives write FOLDER` saves things and what they do next. Built against
// Taper, `archives check FOLDER` loads them and must see them do the same.
#include <torch/script.h>
#include <torch/torch.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>

namespace {

namespace nn = torch::nn;
namespace optim = torch::optim;
namespace samplers = torch::data::samplers;
using torch::Tensor;

bool writes = false;

template <class T>
void exchange(const std::string& file, T& value) {
  writes ? torch::save(value, file) : torch::load(value, file);
}

Tensor plain(const Tensor& tensor) {
  if (tensor.is_quantized()) return tensor.dequantize();
  return tensor.to_dense().to(torch::kComplexDouble);
}

void expect_alike(const std::string& name, const Tensor& own, const Tensor& saved) {
  TORCH_CHECK(own.dtype() == saved.dtype() && own.layout() == saved.layout() &&
                  own.sizes() == saved.sizes() && plain(own).allclose(plain(saved), 1e-6, 1e-6),
              name, ": LibTorch has\n", saved, "\nand Taper has\n", own);
}

void agree(const std::string& name, const Tensor& own) {
  Tensor saved = writes ? own : Tensor();
  exchange(name + ".expected", saved);
  expect_alike(name, own, saved);
}

void tensors() {
  const Tensor x = torch::arange(-2, 10).view({3, 4}), real = x.to(torch::kFloat);
  for (const auto dtype : {torch::kBool, torch::kChar, torch::kShort, torch::kInt, torch::kLong,
                           torch::kHalf, torch::kBFloat16, torch::kDouble, torch::kComplexFloat}) {
    agree(torch::str(dtype), x.to(dtype));
  }
  agree("view", x.t().slice(0, 1, 4, 2));
  agree("conjugate", torch::complex(real, real).conj());
  agree("coo", real.to_sparse());
  agree("csr", real.to_sparse_csr());
  agree("quantized", torch::quantize_per_tensor(real, 0.5, 7, torch::kQUInt8));
  agree("by_channel", torch::quantize_per_channel(real, torch::tensor({1.0, 0.5, 0.25}),
                                                  torch::tensor({0, 1, 2}), 0, torch::kQInt8));

  std::vector<Tensor> list = writes ? real.flatten().unbind() : std::vector<Tensor>();
  exchange("list", list);
  expect_alike("list", torch::stack(list), real.flatten());

  if (writes) {
    const std::vector<char> bytes = torch::pickle_save(c10::ivalue::Tuple::create(x, 7, "text"));
    std::ofstream("pickle", std::ios::binary) << std::string(bytes.begin(), bytes.end());
  }
  std::ifstream file("pickle", std::ios::binary);
  const auto tuple = torch::pickle_load({std::istreambuf_iterator<char>(file), {}}).toTuple();
  expect_alike("pickle", x, tuple->elements()[0].toTensor());
  TORCH_CHECK(tuple->elements()[1] == 7 && tuple->elements()[2].toStringRef() == "text");
}

nn::Sequential make_net() {
  nn::Sequential net(nn::Linear(nn::LinearOptions(3, 4).bias(false)), nn::BatchNorm1d(4),
                     nn::Functional(torch::tanh), nn::Linear(4, 1));
  net->to(torch::kDouble);
  return net;
}

// Only the writer has the real options.
template <class Optimizer, class Options>
void training(const std::string& name, const Options& options) {
  nn::Sequential net = make_net();
  Optimizer optimizer(net->parameters(), writes ? options : Options(1));
  const Tensor x = torch::arange(24, torch::kDouble).sin().view({8, 3});
  const auto train = [&] {
    for (int step = 0; step < 3; ++step) {
      optimizer.step([&] {
        optimizer.zero_grad();
        Tensor loss = torch::mse_loss(net->forward(x), x.prod(1, true));
        loss.backward();
        return loss;
      });
    }
  };
  if (writes) train();
  exchange(name + ".net", net);
  exchange(name + ".optimizer", optimizer);
  train();
  net->eval();
  agree(name, net->forward(x).detach());
}

template <class Sampler>
void sampling(const std::string& name, Sampler sampler) {
  if (writes) {
    sampler.reset(std::nullopt);
    sampler.next(2);
  }
  exchange(name, sampler);
  const auto rest = sampler.next(99).value();
  if constexpr (std::is_same_v<Sampler, samplers::StreamSampler>) {
    agree(name, torch::tensor(static_cast<int64_t>(rest.size())));
  } else {
    agree(name, torch::tensor(std::vector<int64_t>(rest.begin(), rest.end())));
  }
}

void script_module() {
  const torch::jit::Module module = torch::jit::load("adam.net");
  std::string names = module.type()->name().value().qualifiedName();
  for (const auto& parameter : module.named_parameters()) names += parameter.name + ' ';
  for (const auto& buffer : module.named_buffers()) names += buffer.name + ',';
  agree("names", torch::tensor(std::vector<int64_t>(names.begin(), names.end())));
  agree("attribute", module.attr("3").toModule().attr("bias").toTensor().detach());
}

}  // namespace

int main(int argc, char** argv) try {
  TORCH_CHECK(argc == 3, "usage: archives write|check FOLDER");
  writes = std::string(argv[1]) == "write";
  std::filesystem::current_path(argv[2]);
  torch::manual_seed(writes ? 1 : 2);

  tensors();
  training<optim::SGD>("sgd", optim::SGDOptions(0.1).momentum(0.9).weight_decay(0.01));
  training<optim::Adam>("adam", optim::AdamOptions(0.1).betas({0.8, 0.9}).amsgrad(true));
  training<optim::AdamW>("adamw", optim::AdamWOptions(0.1));
  training<optim::RMSprop>("rmsprop", optim::RMSpropOptions(0.01).momentum(0.5).centered(true));
  training<optim::Adagrad>("adagrad", optim::AdagradOptions(0.1).lr_decay(0.1));
  // LibTorch can save this one only once its history is full.
  training<optim::LBFGS>("lbfgs", optim::LBFGSOptions(0.1).max_iter(2).history_size(2));
  sampling("sequential", samplers::SequentialSampler(9));
  sampling("random", samplers::RandomSampler(9));
  sampling("stream", samplers::StreamSampler(9));
  sampling("shard", samplers::DistributedSequentialSampler(10, 2, 1));
  samplers::DistributedRandomSampler shuffled(10, 2, 1);
  shuffled.set_epoch(writes ? 3 : 0);
  sampling("shuffled_shard", shuffled);
  script_module();
  if (!writes) std::cout << "Taper reads LibTorch's archives.\n";
} catch (const std::exception& error) {
  std::cerr << "archives: " << error.what() << '\n';
  return 1;
}
