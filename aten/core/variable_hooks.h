#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "taper/aten/core/array_ref.h"
#include "taper/aten/core/intrusive_ptr.h"
#include "taper/aten/core/namespaces.h"

namespace torch::autograd {
class Node;
}  // namespace torch::autograd

namespace at {

class Tensor;

/// A user's function that sees a tensor's gradient, and may replace it.
struct TensorHook : intrusive_ptr_target {
  /// Returns the gradient to use instead, or an undefined tensor to keep it.
  virtual Tensor operator()(const Tensor& grad) = 0;
};

/// The methods of `Tensor` that only autograd can implement. Every `self` is defined.
class VariableHooks {
 public:
  /// Makes `hooks`, which must never be destroyed, the implementation.
  static void install(const VariableHooks* hooks);
  /// Returns the implementation, or throws in the name of `op` if autograd is not linked.
  static const VariableHooks& get(const char* op);

  virtual Tensor tensor_data(const Tensor& self) const = 0;
  virtual Tensor variable_data(const Tensor& self) const = 0;
  virtual void set_data(const Tensor& self, const Tensor& new_data) const = 0;
  virtual int64_t version(const Tensor& self) const = 0;
  virtual bool is_view(const Tensor& self) const = 0;
  virtual Tensor base(const Tensor& self) const = 0;
  virtual const std::string& name(const Tensor& self) const = 0;
  virtual void set_requires_grad(const Tensor& self, bool requires_grad) const = 0;
  virtual bool is_leaf(const Tensor& self) const = 0;
  virtual const intrusive_ptr<torch::autograd::Node>& grad_fn(const Tensor& self) const = 0;
  virtual int64_t output_nr(const Tensor& self) const = 0;
  virtual const Tensor& grad(const Tensor& self) const = 0;
  virtual Tensor& mutable_grad(const Tensor& self) const = 0;
  virtual void retain_grad(const Tensor& self) const = 0;
  virtual bool retains_grad(const Tensor& self) const = 0;
  virtual void detach_(const Tensor& self) const = 0;
  /// Reports that the sizes, strides, dtype or device of `self` may have changed.
  virtual void reshaped(const Tensor& self) const = 0;
  /// Renames the node that has made `self`. `name` is never freed.
  virtual void name_node(const Tensor& self, const char* name) const = 0;
  virtual unsigned register_hook(const Tensor& self, intrusive_ptr<TensorHook> hook) const = 0;
  virtual void remove_hook(const Tensor& self, unsigned id) const = 0;
  virtual void backward(const Tensor& self, const Tensor& gradient,
                        std::optional<bool> retain_graph, bool create_graph,
                        ArrayRef<Tensor> inputs) const = 0;

  /// Whether `self` has a tangent at any dual level that ops on this thread see.
  virtual bool has_tangent(const Tensor& self) const = 0;
  virtual Tensor tangent(const Tensor& self, int64_t level) const = 0;
  virtual void set_tangent(const Tensor& self, const Tensor& tangent, int64_t level) const = 0;
  virtual Tensor primal(const Tensor& self, int64_t level) const = 0;

 protected:
  ~VariableHooks() = default;
};

}  // namespace at
