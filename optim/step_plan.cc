#include "taper/optim/step_plan.h"

#include <algorithm>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/overlap.h"
#include "taper/aten/ops/functions.h"

namespace torch::optim::detail {
namespace {

void check_like(const char* optimizer, const char* name, const Tensor& tensor, const Tensor& param,
                const char* remedy) {
  const ScalarType dtype = tensor.scalar_type();
  TORCH_CHECK(tensor.sizes() == param.sizes() &&
                  (dtype == param.scalar_type() || dtype == state_type(param)) &&
                  tensor.device() == param.device(),
              optimizer, ": ", name, " is ", tensor.toString(), tensor.sizes(), " on ",
              tensor.device(), " but its parameter is ", param.toString(), param.sizes(), " on ",
              param.device(), "; ", remedy);
}

void check_writable(const char* optimizer, const char* name, const Tensor& tensor) {
  TORCH_CHECK(!has_internal_overlap(tensor), optimizer, ": ", name, " of sizes ", tensor.sizes(),
              " and strides ", tensor.strides(), " has elements that share memory; clone it");
}

}  // namespace

// In Half, the mean square of an ordinary gradient underflows to zero, and steps divide by its
// root.
ScalarType state_type(const Tensor& param) {
  const ScalarType dtype = param.scalar_type();
  return toRealValueType(dtype) == kHalf ? compute_type(dtype) : dtype;
}

Tensor evaluate(const Optimizer::LossClosure& closure) {
  if (!closure) return {};
  const AutoGradMode gradients(true);
  return closure();
}

void check_parameter(const char* optimizer, const Tensor& param, Layouts layouts) {
  TORCH_CHECK(param.is_floating_point() || param.is_complex(), optimizer,
              ": parameters must have a floating type, but got ", param.scalar_type());
  const Tensor& grad = param.grad();
  const bool is_sparse = param.is_sparse() || param.is_sparse_csr();
  TORCH_CHECK_NOT_IMPLEMENTED(
      !param.is_encoded() || (is_sparse && layouts == Layouts::kAnyParameters), optimizer,
      ": cannot update a parameter with the ", param.layout(),
      " layout; keep its values in a strided one");
  TORCH_CHECK(!grad.is_mkldnn() && !param.is_conj() && !param.is_neg(), optimizer,
              ": a parameter or its gradient is not plain memory; clone it, or use to_dense()");
  TORCH_CHECK(layouts != Layouts::kStrided || !grad.is_encoded(), optimizer,
              " does not support sparse gradients, please consider SparseAdam instead");
  TORCH_CHECK(layouts != Layouts::kSparseGradients || grad.is_sparse(), optimizer,
              " does not support dense gradients, please consider Adam instead");
  check_writable(optimizer, "a parameter", param);
  check_like(optimizer, "a gradient", grad, param, "call zero_grad and backward again");
}

Tensor new_buffer(const Tensor& param, double initial_value) {
  const Tensor buffer = at::zeros_like(param, state_type(param));
  if (initial_value != 0)
    (buffer.is_complex() ? at::view_as_real(buffer) : buffer).fill_(initial_value);
  return buffer;
}

void check_buffer(const char* optimizer, const Buffer& buffer, const Tensor& param) {
  TORCH_CHECK(buffer.tensor->layout() == param.layout(), optimizer, ": ", buffer.name, " has the ",
              buffer.tensor->layout(), " layout but its parameter has ", param.layout());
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
