#pragma once

#include <string>

#include "taper/autograd/node.h"

namespace torch::autograd {
namespace impl {

/// Returns where the gradient of `tensor` goes. Invalid if nowhere.
Edge gradient_edge(const Tensor& tensor);
/// Returns the node that adds to `leaf.grad()`, or null if the leaf does not require grad.
intrusive_ptr<Node> grad_accumulator(const Tensor& leaf);
/// The same, but null for any other tensor too.
intrusive_ptr<Node> try_get_grad_accumulator(const Tensor& tensor);
/// Sets `tensor.name()`.
void set_name(const Tensor& tensor, const std::string& name);
/// Tells autograd of a write that it has not seen, such as one through `data_ptr`.
void bump_version(const Tensor& tensor);

}  // namespace impl

/// Connects the autograd methods of `Tensor`, and every op, to this library.
void install();

// A program that includes this header refers to autograd, so a static link keeps it, and has it
// installed before any of its own globals is initialized.
inline const bool kInstalled = (install(), true);

}  // namespace torch::autograd
