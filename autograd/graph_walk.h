#pragma once

#include "taper/aten/core/function_ref.h"
#include "taper/autograd/node.h"

namespace torch::autograd {

/// Calls `visit` once for each node at or below `roots`, but does not go below one for which it
/// returns false.
void walk_graph(ArrayRef<Edge> roots, function_ref<bool(Node&)> visit);

/// Returns the `gradient_edge` of each tensor.
std::vector<Edge> gradient_edges(TensorList tensors);

/// Whether a gradient can flow from `tensor` to any of `sources`.
bool depends_on(const Tensor& tensor, TensorList sources);

/// Whether a gradient can flow from `tensors` to a leaf without passing through `sources`.
bool depend_on_more_than(TensorList tensors, TensorList sources);

}  // namespace torch::autograd
