#pragma once

#include <memory>
#include <string_view>

#include "taper/tests/distributed/on_ranks.h"

namespace taper_test {

namespace nn = torch::nn;
using nn::parallel::DistributedDataParallel;
using nn::parallel::DistributedDataParallelOptions;

/// Three layers, of which `forward` applies those that a route such as "aca" names.
struct Routed : nn::Module {
  Tensor forward(Tensor x, std::string_view route) {
    for (const char name : route) x = torch::tanh((name == 'a' ? a : name == 'b' ? b : c)(x));
    return x;
  }

  nn::Linear a = register_module("a", nn::Linear(4, 4));
  nn::Linear b = register_module("b", nn::Linear(4, 4));
  nn::Linear c = register_module("c", nn::Linear(4, 4));
};

/// Compares a wrapped module with a plain one, on which each rank does the work of all.
class Replicas : public OnRanks {
 protected:
  /// Each rank draws other weights. With `seed` 0 they are those of rank 0.
  template <class M>
  std::shared_ptr<M> make(int seed) const {
    torch::manual_seed(seed);
    const auto module = std::make_shared<M>();
    module->to(device);
    return module;
  }

  /// Every parameter gets a bucket of its own.
  template <class M>
  DistributedDataParallel<M> wrap(const std::shared_ptr<M>& module) const {
    return {module, group, DistributedDataParallelOptions().bucket_cap_mb(1e-6)};
  }

  Tensor batch(int of_rank, int step = 0) const { return numbers({5, 4}, 100 * step + of_rank); }

  /// Adds the gradient of the mean of the ranks' losses to those of plain modules.
  void backward_of_all(const std::function<Tensor(int rank)>& loss_of) const {
    for (int each = 0; each < size; ++each) (loss_of(each) / size).backward();
  }

  static void expect_same_gradients(const nn::Module& module, const nn::Module& plain,
                                    double tolerance = 1e-5) {
    const std::vector<Tensor> got = module.parameters();
    const auto wanted = plain.named_parameters();
    for (size_t i = 0; i < got.size(); ++i) {
      EXPECT_TRUE(is_near(got[i].grad(), wanted[i]->grad(), tolerance)) << wanted[i].key();
    }
  }
};

/// These need more kernels than the emulator should compile, or have nothing to do with devices.
using CpuReplicas = Replicas;

}  // namespace taper_test
