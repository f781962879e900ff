// Short ways for an op's tests to make tensors and to read values and errors back.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/torch.h>

#include <string>
#include <vector>

namespace expectations {

using torch::Tensor;
using Doubles = std::vector<double>;
using Longs = std::vector<int64_t>;

inline Tensor doubles(const Doubles& values) { return torch::tensor(values, torch::kDouble); }
inline Tensor longs(const Longs& values) { return torch::tensor(values, torch::kLong); }
inline Tensor leaf(const Doubles& values) { return doubles(values).requires_grad_(); }

/// Returns 0, 1, 2, ... as doubles, in row-major order.
inline Tensor counting(torch::IntArrayRef sizes) {
  Tensor tensor = torch::empty(sizes, torch::kDouble);
  for (int64_t i = 0; i < tensor.numel(); ++i)
    tensor.data_ptr<double>()[i] = static_cast<double>(i);
  return tensor;
}

/// Returns the elements in row-major order.
inline Doubles elements(const Tensor& tensor) {
  const Tensor flat = tensor.detach().to(torch::kDouble).contiguous();
  return {flat.data_ptr<double>(), flat.data_ptr<double>() + flat.numel()};
}

/// Returns the gradient of `y.sum()`, which is zero if `y` does not depend on `x`.
inline Tensor slope_of(const Tensor& y, const Tensor& x, bool create_graph = true) {
  if (!y.requires_grad()) return torch::zeros_like(x);
  const Tensor slope = torch::autograd::grad({y.sum()}, {x}, {}, true, create_graph, true)[0];
  return slope.defined() ? slope : torch::zeros_like(x);
}

/// Returns the message of the c10::Error that `call` throws.
inline std::string error_of(c10::function_ref<void()> call) {
  try {
    call();
  } catch (const c10::Error& error) {
    return error.what();
  }
  return "no error";
}

/// Expects `expression` to throw a c10::Error whose message holds `phrase`.
#define EXPECT_ERROR(expression, phrase) \
  EXPECT_THAT(::expectations::error_of([&] { (void)(expression); }), ::testing::HasSubstr(phrase))

}  // namespace expectations
