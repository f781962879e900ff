#include "taper/aten/ops/tracking.h"

#include <algorithm>

namespace at {
namespace {

// The flag alone may be left over from a dual level that has ended.
bool has_tangent(const Tensor& tensor) {
  return any_flagged(kTangentFlag, tensor) && VariableHooks::get("_fw_grad").has_tangent(tensor);
}

}  // namespace

void refuse_derivative(const char* op, const char* argument, TensorList tensors) {
  TORCH_CHECK(!records(tensors) && std::ranges::none_of(tensors, has_tangent), op,
              " is not differentiable with respect to argument '", argument, "'; detach it");
}

void refuse_out(const char* op, TensorList tensors) {
  TORCH_CHECK(!records(tensors) && std::ranges::none_of(tensors, has_tangent), op,
              ": functions with out=... arguments don't support automatic differentiation, but one "
              "of the arguments requires grad or has a tangent");
}

void throw_inference_write(const char* op) {
  TORCH_CHECK(false, op,
              ": Inplace update to inference tensor outside InferenceMode is not allowed; clone it "
              "to get a normal tensor");
}

}  // namespace at
