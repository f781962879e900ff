#include "taper/autograd/variable.h"

#include <algorithm>

#include "taper/autograd/backward.h"
#include "taper/autograd/node_hooks.h"
#include "taper/autograd/recording.h"

namespace torch::autograd {
namespace {

class Variables final : public VariableHooks {
 public:
  Tensor tensor_data(const Tensor& self) const override { return self.detach(); }

  Tensor variable_data(const Tensor& self) const override {
    Tensor result = self.detach();
    result.unsafeGetTensorImpl()->unshare_version();
    return result;
  }

  void set_data(const Tensor& self, const Tensor& new_data) const override {
    TensorImpl& impl = *self.unsafeGetTensorImpl();
    const TensorImpl& source = new_data.defined_impl("set_data");
    TORCH_CHECK(impl.layout() == source.layout(), "set_data: cannot give a ", impl.layout(),
                " tensor ", source.layout(), " data");
    TORCH_CHECK(!self.requires_grad() || is_differentiable(source.scalar_type()),
                "set_data: data set to a tensor that requires gradients must be floating point or "
                "complex dtype, but got ",
                source.scalar_type());
    // A view may rely on its base for an up-to-date history, and for the flag that goes with it.
    if (impl.view_origin() == ViewOrigin::kDefault) history_of(self);
    if (const AutogradMeta* meta = find_meta(self); meta && meta->history.is_valid()) {
      impl.set_flags(kRequiresGradFlag, true);
    }
    impl.set_data(source);
    impl.set_base(nullptr, ViewOrigin::kDefault);
    drop_tangents(self);
    if (AutogradMeta* meta = find_meta(self); meta && meta->accumulator) {
      meta->accumulator->follow_strides(self);
    }
    refit_accumulator(self);
  }

  int64_t version(const Tensor& self) const override { return self.impl().version(); }

  bool is_view(const Tensor& self) const override { return self.impl().base().defined(); }

  Tensor base(const Tensor& self) const override {
    TORCH_CHECK(is_view(self), "_base: Can't get base of non-view Tensor");
    return Tensor(self.impl().base());
  }

  const std::string& name(const Tensor& self) const override {
    static const std::string none;
    const AutogradMeta* meta = find_meta(self);
    return meta && meta->accumulator ? meta->accumulator->owner_name() : none;
  }

  void set_requires_grad(const Tensor& self, bool requires_grad) const override {
    TORCH_CHECK(!requires_grad || is_differentiable(self.scalar_type()),
                "set_requires_grad: Only Tensors of floating point and complex dtype can require "
                "gradients, but got ",
                self.scalar_type());
    TORCH_CHECK(!requires_grad || !any_flagged(kInferenceFlag, self),
                "set_requires_grad: Setting requires_grad=True on inference tensor outside "
                "InferenceMode is not allowed; clone it to get a normal tensor");
    if (!is_leaf(self) || (!requires_grad && is_view(self) && !self.requires_grad())) return;
    TensorImpl& impl = *self.unsafeGetTensorImpl();
    // Its views must derive their histories from the new leaf, not from a base that has none.
    if (is_view(self)) {
      const Tensor as_view = self.detach();
      share_tangents(as_view, self);
      impl.set_base(nullptr, ViewOrigin::kDefault);
      copy_tangents(self, as_view);
    }
    impl.set_flags(kRequiresGradFlag, requires_grad);
    if (requires_grad) accumulator_of(self);
    if (AutogradMeta* meta = find_meta(self); meta && meta->accumulator) {
      meta->accumulator->set_frozen(!requires_grad);
    }
  }

  bool is_leaf(const Tensor& self) const override {
    const ViewOrigin origin = self.impl().view_origin();
    if (origin == ViewOrigin::kNoGrad || origin == ViewOrigin::kInference) return true;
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
    history.function->mutable_hooks().retained.add({history.input_nr, accumulator_of(self)});
    meta_of(self).retains_grad = true;
  }

  bool retains_grad(const Tensor& self) const override {
    const AutogradMeta* meta = find_meta(self);
    return meta && meta->retains_grad;
  }

  void detach_(const Tensor& self) const override {
    TORCH_CHECK(!is_view(self), "detach_: Can't detach views in-place. Use detach() instead");
    attach(self, {});
    set_requires_grad(self, false);
    drop_tangents(self);
  }

  void reshaped(const Tensor& self) const override { refit_accumulator(self); }

  void name_node(const Tensor& self, const char* name) const override {
    if (const intrusive_ptr<Node>& node = grad_fn(self)) node->rename(name);
  }

  unsigned register_hook(const Tensor& self, intrusive_ptr<TensorHook> hook) const override {
    const Edge edge = gradient_edge(self);
    TORCH_CHECK(
        edge.is_valid(),
        "register_hook: cannot register a hook on a variable that doesn't require gradient");
    return edge.function->mutable_hooks().on_tensors.add({edge.input_nr, std::move(hook)});
  }

  void remove_hook(const Tensor& self, unsigned id) const override {
    const Edge edge = gradient_edge(self);
    NodeHooks* hooks = edge.is_valid() ? edge.function->hooks() : nullptr;
    TORCH_CHECK(hooks && hooks->on_tensors.has_issued(id),
                "remove_hook: Invalid index, no hook at position ", id);
    hooks->on_tensors.remove_if(
        [&](size_t key, const auto& hook) { return key == id && hook.input_nr == edge.input_nr; });
  }

  void backward(const Tensor& self, const Tensor& gradient, std::optional<bool> retain_graph,
                bool create_graph, TensorList inputs) const override {
    autograd::backward({self}, {gradient}, retain_graph, create_graph, inputs.vec());
  }

  bool has_tangent(const Tensor& self) const override {
    return std::ranges::any_of(
        visible_levels(), [&](const DualLevel* level) { return level->tangent(self).defined(); });
  }

  Tensor tangent(const Tensor& self, int64_t level) const override {
    if (level >= std::ssize(visible_levels())) return {};
    return DualLevel::at("_fw_grad", level).tangent(self);
  }

  void set_tangent(const Tensor& self, const Tensor& tangent, int64_t level) const override {
    DualLevel::at("make_dual", level).set_tangent(self, tangent);
  }

  Tensor primal(const Tensor& self, int64_t level) const override {
    if (!tangent(self, level).defined()) return self;
    const OutsideLevel outside(DualLevel::at("_fw_primal", level));
    return self.clone();
  }
};

}  // namespace

Edge impl::gradient_edge(const Tensor& tensor) { return autograd::gradient_edge(tensor); }

intrusive_ptr<Node> impl::grad_accumulator(const Tensor& leaf) {
  TORCH_CHECK(leaf.is_leaf(), "grad_accumulator: only a leaf has one; use grad_fn()");
  return gradient_edge(leaf).function;
}

intrusive_ptr<Node> impl::try_get_grad_accumulator(const Tensor& tensor) {
  return tensor.is_leaf() ? grad_accumulator(tensor) : nullptr;
}

void impl::set_name(const Tensor& tensor, const std::string& name) {
  tensor.defined_impl("set_name");
  accumulator_of(tensor)->owner_name() = name;
}

void impl::bump_version(const Tensor& tensor) {
  tensor.defined_impl("bump_version").bump_version();
}

void install() {
  static constexpr Variables kVariables;
  VariableHooks::install(&kVariables);
  register_recorders();
}

}  // namespace torch::autograd
