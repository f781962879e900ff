#pragma once

#include <optional>
#include <vector>

#include "taper/tests/aten/cuda/on_gpu.h"

namespace on_gpu {

struct AttentionCase {
  std::vector<int64_t> query, key;
  int64_t value_size;
  torch::Dtype dtype;
  bool is_causal = false;
  torch::Tensor mask = {};
};

/// Compares the output and the gradients with those that the CPU gives in double. `between` is
/// called between the GPU's forward and its backward.
inline void expect_the_cpus_attention(const AttentionCase& c, void (*between)() = [] {}) {
  using torch::Tensor;
  std::vector<int64_t> value = c.key, output = c.query;
  value.back() = output.back() = c.value_size;
  std::vector<Tensor> given;
  for (const auto& sizes : {c.query, c.key, value, output}) {
    given.push_back(torch::randn(sizes).to(c.dtype));
  }
  const auto observe = [&](torch::Device device, torch::Dtype dtype) {
    std::vector<Tensor> x(3);
    for (size_t i = 0; i < x.size(); ++i)
      x[i] = given[i].to(device, dtype, false, true).requires_grad_();
    const Tensor y = torch::scaled_dot_product_attention(
        x[0], x[1], x[2], c.mask.defined() ? std::optional(c.mask.to(device)) : std::nullopt, 0,
        c.is_causal, std::nullopt, /*enable_gqa=*/true);
    if (device.is_cuda()) between();
    std::vector<Tensor> results = torch::autograd::grad({y}, x, {given[3].to(y)});
    results.push_back(y);
    return results;
  };
  const auto actual = observe(kGpu, c.dtype), expected = observe(torch::kCPU, torch::kDouble);
  const double tolerance = c.dtype == torch::kBFloat16 ? 4e-2
                           : c.dtype == torch::kHalf   ? 5e-3
                           : c.dtype == torch::kFloat  ? 1e-4
                                                       : 1e-12;
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(agree(actual[i], expected[i].to(c.dtype), tolerance))
        << "result " << i << " for " << c.dtype << torch::IntArrayRef(c.query) << " and "
        << torch::IntArrayRef(c.key) << (c.is_causal ? ", causal" : "");
  }
}

}  // namespace on_gpu
