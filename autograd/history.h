#pragma once

#include <cstdint>

#include "taper/autograd/accumulate_grad.h"
#include "taper/autograd/node.h"
#include "taper/autograd/tangents.h"

namespace torch::autograd {

/// What autograd keeps on a tensor.
struct AutogradMeta final : AutogradMetaInterface {
  ~AutogradMeta() override;

  /// The node that made the tensor. Invalid for a leaf.
  Edge history;
  /// Holds `grad()`. A leaf that requires grad always has one.
  intrusive_ptr<AccumulateGrad> accumulator;
  /// Forward mode's state. A view has none, and uses its base's.
  intrusive_ptr<Tangents> tangents;
  bool retains_grad = false;
};

/// Returns the tensor's state, which `find_meta` does not create if there is none.
AutogradMeta* find_meta(const Tensor& tensor);
AutogradMeta& meta_of(const Tensor& tensor);

/// Returns the node that holds `tensor.grad()`.
const intrusive_ptr<AccumulateGrad>& accumulator_of(const Tensor& tensor);

/// Keeps `tensor.grad()` working after the tensor's sizes, strides, dtype or device have changed.
void refit_accumulator(const Tensor& tensor);

/// Returns the node that made `tensor`, as of the latest write to its memory. Invalid for a leaf.
const Edge& history_of(const Tensor& tensor);

/// Returns where the gradient of `tensor` goes. Invalid if nowhere.
Edge gradient_edge(const Tensor& tensor);

/// Whether tensors of this dtype can have gradients.
inline bool is_differentiable(ScalarType dtype) {
  return isFloatingType(dtype) || isComplexType(dtype);
}

/// Makes `edge` the history of `tensor`. An invalid edge makes it a leaf without gradient.
void attach(const Tensor& tensor, Edge edge);

/// Makes a new tensor the next output of `node`.
void set_history(const Tensor& output, intrusive_ptr<Node> node);

/// The same for a view of `source`, or several.
void set_view_history(const Tensor& view, const Tensor& source, intrusive_ptr<Node> node);
void set_view_history(TensorList views, const Tensor& source, const intrusive_ptr<Node>& node);

/// Records that `node` has moved `self` within its storage, which changes no other tensor.
void set_view_history_in_place(const Tensor& self, intrusive_ptr<Node> node);

/// Throws if autograd could not follow an in-place write to `self`.
void check_inplace(const char* op, const Tensor& self);

/// Records that `node` has overwritten `self`, whose old value is at its edge `self_edge`. If
/// `self` is a view, that changes the history of its base and so of all the base's views.
void rebase_history(const Tensor& self, intrusive_ptr<Node> node, size_t self_edge);

}  // namespace torch::autograd
