#pragma once

// Tests of derivatives against finite differences, for small inputs in double precision.
//
// `f` and `inputs` are as in functional.h. The inputs that require grad are checked. They are
// changed in place and restored, so `f` may also reach them in other ways, such as through a
// module.

#include "taper/aten/core/arg.h"
#include "taper/autograd/tensor_function.h"

namespace torch::autograd {

struct GradcheckOptions {
  /// The step of the central differences.
  TORCH_ARG(double, eps) = 1e-6;
  /// A derivative passes if it is within `atol + rtol * |difference quotient|`.
  TORCH_ARG(double, atol) = 1e-5;
  TORCH_ARG(double, rtol) = 1e-3;
  /// Whether a failure throws an error that says where, or only returns false.
  TORCH_ARG(bool, raise_exception) = true;
  /// Whether forward mode is checked too.
  TORCH_ARG(bool, check_forward_ad) = false;
};

namespace detail {

bool gradcheck(const ListFunction& f, const variable_list& inputs, const GradcheckOptions& options);
bool gradgradcheck(const ListFunction& f, const variable_list& inputs, variable_list grad_outputs,
                   const GradcheckOptions& options);

}  // namespace detail

/// Checks every entry of the Jacobian of `f`.
template <class F, class In = variable_list>
bool gradcheck(F&& f, const In& inputs, const GradcheckOptions& options = {}) {
  return detail::gradcheck(detail::on_lists<In>(f), detail::to_list(inputs), options);
}

/// Checks the derivatives of the backward pass of `f`, by the inputs and by `grad_outputs`. Those
/// are random unless given, one for each output.
template <class F, class In = variable_list>
bool gradgradcheck(F&& f, const In& inputs, const variable_list& grad_outputs = {},
                   const GradcheckOptions& options = {}) {
  return detail::gradgradcheck(detail::on_lists<In>(f), detail::to_list(inputs), grad_outputs,
                               options);
}

}  // namespace torch::autograd
