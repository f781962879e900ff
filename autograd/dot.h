#pragma once

#include <string>
#include <utility>
#include <vector>

#include "taper/autograd/node.h"

namespace torch::autograd {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// Returns the graph behind `outputs` in Graphviz's DOT language, with the sizes of every tensor.
/// Tensors are labelled from `names`, and leaves also by their own `name()`.
std::string to_dot(TensorList outputs, const NamedTensors& names = {});

/// The same, with names such as a module's `named_parameters()`.
template <class Dictionary, class = decltype(std::declval<Dictionary>().pairs())>
std::string to_dot(TensorList outputs, const Dictionary& names) {
  return to_dot(outputs, names.pairs());
}

}  // namespace torch::autograd
