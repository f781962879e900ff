#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "taper/aten/ops/tensor.h"

namespace torch::autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = std::vector<Tensor>;

/// Runs before a node. It sees the gradients that the node receives, and returns those to use.
struct FunctionPreHook {
  virtual ~FunctionPreHook() = default;
  virtual variable_list operator()(const variable_list& grads) = 0;
};

/// Runs after a node. It sees the gradients that the node sends, one for each edge, and those that
/// it received. It returns those to send.
struct FunctionPostHook {
  virtual ~FunctionPostHook() = default;
  virtual variable_list operator()(const variable_list& outputs, const variable_list& inputs) = 0;
};

namespace utils {

/// A pre-hook that calls a function.
class LambdaPreHook : public FunctionPreHook {
 public:
  using fn_type = std::function<variable_list(const variable_list&)>;
  LambdaPreHook(fn_type function) : function_(std::move(function)) {}
  variable_list operator()(const variable_list& grads) override { return function_(grads); }

 private:
  fn_type function_;
};

/// A post-hook that calls a function.
class LambdaPostHook : public FunctionPostHook {
 public:
  using fn_type = std::function<variable_list(const variable_list&, const variable_list&)>;
  LambdaPostHook(fn_type function) : function_(std::move(function)) {}
  variable_list operator()(const variable_list& outputs, const variable_list& inputs) override {
    return function_(outputs, inputs);
  }

 private:
  fn_type function_;
};

}  // namespace utils
}  // namespace torch::autograd
