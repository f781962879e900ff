#pragma once

#include <optional>

#include "taper/autograd/node.h"

namespace torch::autograd {

/// Adds the gradients of `tensors`, weighted by `grad_tensors`, to `grad()` of the leaves that they
/// depend on, or of `inputs` alone. A weight may be left out for a tensor of one element.
/// `retain_graph` allows another pass, and defaults to `create_graph`, which records this one.
void backward(const variable_list& tensors, const variable_list& grad_tensors = {},
              std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
              const variable_list& inputs = {});

/// Returns the gradients of `outputs` with respect to `inputs`, and leaves `grad()` alone. An input
/// that the outputs do not depend on is an error, or with `allow_unused` has an undefined gradient.
variable_list grad(const variable_list& outputs, const variable_list& inputs,
                   const variable_list& grad_outputs = {},
                   std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
                   bool allow_unused = false);

}  // namespace torch::autograd
