#pragma once

#include <cstddef>
#include <optional>

#include "taper/aten/core/function_ref.h"
#include "taper/autograd/node.h"

namespace torch::autograd {

/// An op that has just run on tensors with tangents. One of the methods, as the op's kind implies,
/// gives the outputs theirs. No op has a forward rule of its own, so none can disagree with its
/// gradient.
class DualCall {
 public:
  /// Maps one tangent per input, undefined for zero, to one per output.
  using Rule = function_ref<variable_list(TensorList tangents)>;
  /// The op, with other tensors in the place of its inputs.
  using Op = function_ref<Tensor(TensorList inputs)>;

  /// `inputs` are the tensors at the node's edges, and the node expects gradients for `outputs`.
  DualCall(Node& node, TensorList inputs, TensorList outputs)
      : node_(node), inputs_(inputs.vec()), outputs_(outputs.vec()) {}

  /// The Jacobians are diagonal, so backward serves as it is.
  void pointwise() const;
  /// The op is its own derivative.
  void linear(Op op) const;
  /// The product rule. The input `addend`, if any, is added to the product of the other two.
  void bilinear(Op op, std::optional<size_t> addend = std::nullopt) const;
  /// Backward is linear in its gradients, and differentiating it gives its transpose.
  void transposed() const;
  /// The same, but it throws if a gradient comes back without a history.
  void transposed_or_refused() const;

  /// Applies `rule` at each level where an input has a tangent.
  void apply(Rule rule) const;
  /// Returns one of the tangents that a rule gets, with zeros for an undefined one.
  Tensor or_zeros(TensorList tangents, size_t index) const;

 private:
  variable_list run_backward_on(variable_list grads, ArrayRef<bool> needs) const;
  variable_list transpose(TensorList tangents, bool must_connect) const;

  Node& node_;
  variable_list inputs_;
  variable_list outputs_;
};

/// Makes `outputs` those of `node`, with a history only if reverse mode wants one.
DualCall record_dual(const intrusive_ptr<Node>& node, TensorList inputs, TensorList outputs);

/// The in-place form of an op among tangents: writes the functional form's `result` to `self`.
void overwrite_dual(const char* op, const Tensor& self, const Tensor& result);

}  // namespace torch::autograd
