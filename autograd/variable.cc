#include "taper/autograd/variable.h"

#include "taper/autograd/backward.h"
#include "taper/autograd/node_hooks.h"
#include "taper/autograd/recording.h"

namespace torch::autograd {
namespace {

class Variables final : public VariableHooks {
 public:
  void set_requires_grad(const Tensor& self, bool requires_grad) const override {
    TORCH_CHECK(!requires_grad || is_differentiable(self.scalar_type()),
                "set_requires_grad: Only Tensors of floating point and complex dtype can require "
                "gradients, but got ",
                self.scalar_type());
    if (!is_leaf(self)) return;
    TensorImpl& impl = *self.unsafeGetTensorImpl();
    // Its views must derive their histories from the new leaf, not from a base that has none.
    impl.set_base(nullptr, ViewOrigin::kDefault);
    impl.set_flags(kRequiresGradFlag, requires_grad);
    if (requires_grad) accumulator_of(self);
    if (AutogradMeta* meta = find_meta(self); meta && meta->accumulator) {
      meta->accumulator->set_frozen(!requires_grad);
    }
  }

  bool is_leaf(const Tensor& self) const override {
    if (self.impl().view_origin() == ViewOrigin::kNoGrad) return true;
    return !history_of(self).is_valid();
  }

  const intrusive_ptr<Node>& grad_fn(const Tensor& self) const override {
    return history_of(self).function;
  }

  int64_t output_nr(const Tensor& self) const override { return history_of(self).input_nr; }

  const Tensor& grad(const Tensor& self) const override {
    static const Tensor undefined;
    const AutogradMeta* meta = find_meta(self);
    return meta && meta->accumulator ? meta->accumulator->grad() : undefined;
  }

  Tensor& mutable_grad(const Tensor& self) const override { return accumulator_of(self)->grad(); }

  void retain_grad(const Tensor& self) const override {
    TORCH_CHECK(self.requires_grad(),
                "retain_grad: can't retain_grad on Tensor that has requires_grad=False");
    const Edge& history = history_of(self);
    if (!history.is_valid() || retains_grad(self)) return;
    accumulator_of(self)->set_frozen(false);
    history.function->mutable_hooks().retain(history.input_nr, accumulator_of(self));
    meta_of(self).retains_grad = true;
  }

  bool retains_grad(const Tensor& self) const override {
    const AutogradMeta* meta = find_meta(self);
    return meta && meta->retains_grad;
  }

  void detach_(const Tensor& self) const override {
    TORCH_CHECK(!self.is_view(), "detach_: Can't detach views in-place. Use detach() instead");
    attach(self, {});
    set_requires_grad(self, false);
  }

  void reshaped(const Tensor& self) const override { refit_accumulator(self); }

  unsigned register_hook(const Tensor& self, intrusive_ptr<TensorHook> hook) const override {
    const Edge edge = gradient_edge(self);
    TORCH_CHECK(
        edge.is_valid(),
        "register_hook: cannot register a hook on a variable that doesn't require gradient");
    return edge.function->mutable_hooks().add(edge.input_nr, std::move(hook));
  }

  void remove_hook(const Tensor& self, unsigned id) const override {
    const Edge edge = gradient_edge(self);
    NodeHooks* hooks = edge.is_valid() ? edge.function->hooks() : nullptr;
    TORCH_CHECK(hooks && hooks->remove(edge.input_nr, id),
                "remove_hook: Invalid index, no hook at position ", id);
  }

  void backward(const Tensor& self, const Tensor& gradient, std::optional<bool> retain_graph,
                bool create_graph, TensorList inputs) const override {
    autograd::backward({self}, {gradient}, retain_graph, create_graph, inputs.vec());
  }
};

}  // namespace

void install() {
  static constexpr Variables kVariables;
  VariableHooks::install(&kVariables);
  register_recorders();
}

}  // namespace torch::autograd
