#include "taper/optim/step_plan.h"

#include <algorithm>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/overlap.h"
#include "taper/aten/ops/functions.h"

namespace torch::optim::detail {
namespace {

// In Half, the mean square of an ordinary gradient underflows to zero, and steps divide by its
// root.
ScalarType state_type(const Tensor& param) {
  return param.scalar_type() == kHalf ? kFloat : param.scalar_type();
}

void check_like(const char* optimizer, const char* name, const Tensor& tensor, const Tensor& param,
                const char* remedy) {
  const ScalarType dtype = tensor.scalar_type();
  TORCH_CHECK(tensor.sizes() == param.sizes() &&
                  (dtype == param.scalar_type() || dtype == state_type(param)) &&
                  tensor.device() == param.device() && tensor.layout() == param.layout(),
              optimizer, ": ", name, " is ", tensor.toString(), tensor.sizes(), " on ",
              tensor.device(), " but its parameter is ", param.toString(), param.sizes(), " on ",
              param.device(), "; ", remedy);
}

void check_writable(const char* optimizer, const char* name, const Tensor& tensor) {
  TORCH_CHECK(!has_internal_overlap(tensor), optimizer, ": ", name, " of sizes ", tensor.sizes(),
              " and strides ", tensor.strides(), " has elements that share memory; clone it");
}

}  // namespace

Tensor evaluate(const Optimizer::LossClosure& closure) {
  if (!closure) return {};
  const AutoGradMode gradients(true);
  return closure();
}

void check_parameter(const char* optimizer, const Tensor& param) {
  TORCH_CHECK(param.is_floating_point(), optimizer,
              ": parameters must have a floating type, but got ", param.scalar_type());
  check_writable(optimizer, "a parameter", param);
  check_like(optimizer, "a gradient", param.grad(), param, "call zero_grad and backward again");
}

Tensor new_buffer(const Tensor& param) { return at::zeros_like(param, state_type(param)); }

void check_buffer(const char* optimizer, const Buffer& buffer, const Tensor& param) {
  check_writable(optimizer, buffer.name, *buffer.tensor);
  check_like(optimizer, buffer.name, *buffer.tensor, param,
             "convert that state too, or erase it from state()");
}

void check_distinct(const char* optimizer, const std::vector<OptimizerParamGroup>& groups) {
  SmallVector<const TensorImpl*, 32> params;
  for (const OptimizerParamGroup& group : groups) {
    for (const Tensor& param : group.params()) {
      if (param.defined()) params.push_back(param.unsafeGetTensorImpl());
    }
  }
  std::sort(params.begin(), params.end(), std::less());
  TORCH_CHECK(std::adjacent_find(params.begin(), params.end()) == params.end(), optimizer,
              ": a parameter is listed twice in param_groups(), and would be stepped twice");
}

}  // namespace torch::optim::detail
