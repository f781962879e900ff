#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <unordered_map>
#include <utility>
#include <vector>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/ivalue.h"
#include "taper/autograd/node.h"
#include "taper/autograd/saved_tensor.h"

namespace torch::autograd {

class FunctionNode;

/// What the `forward` of a custom `Function` passes on to its `backward`.
class AutogradContext {
 public:
  explicit AutogradContext(FunctionNode& node) : node_(node) {}
  AutogradContext(const AutogradContext&) = delete;
  AutogradContext& operator=(const AutogradContext&) = delete;

  /// Keeps tensors for `get_saved_variables`, which throws if they have been overwritten since.
  void save_for_backward(variable_list tensors) { to_save_ = std::move(tensors); }
  variable_list get_saved_variables() const;

  /// Names the inputs that `forward` has written to. It must also return them.
  void mark_dirty(const variable_list& inputs) { dirty_ = inputs; }
  /// Names the outputs that have no gradient.
  void mark_non_differentiable(const variable_list& outputs) { constants_ = outputs; }
  /// Sets whether `backward` gets zeros, the default, or undefined tensors for unused outputs.
  void set_materialize_grads(bool value) { materialize_grads_ = value; }

  /// Whether a gradient is wanted for an input. Only tensor arguments count towards `index`.
  bool needs_input_grad(size_t index) const;
  /// Whether one is wanted for any input in some half-open ranges.
  bool needs_input_grad(std::initializer_list<std::pair<size_t, size_t>> ranges) const;

  /// Anything else that `backward` needs.
  std::unordered_map<std::string, IValue> saved_data;

 private:
  friend class FunctionNode;

  FunctionNode& node_;
  variable_list to_save_;
  variable_list dirty_;
  variable_list constants_;
  bool materialize_grads_ = true;
};

/// The arguments of one call to a custom `Function`, as autograd sees them.
class FunctionArguments {
 public:
  template <class T>
  void add(const T& argument) {
    if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, TensorList>) {
      add_tensors(argument, /*is_vector=*/false);
    } else if constexpr (std::is_same_v<T, variable_list>) {
      add_tensors(argument, /*is_vector=*/true);
    } else if constexpr (std::is_same_v<T, std::optional<Tensor>>) {
      argument && argument->defined() ? add(*argument) : add(nullptr);
    } else {
      groups_.push_back({0, /*is_opaque=*/true});
    }
  }

 private:
  friend class FunctionNode;

  // The tensors of one argument. LibTorch sees none in an opaque one, which includes a vector.
  struct Group {
    size_t count;
    bool is_opaque;
  };

  void add_tensors(TensorList tensors, bool is_vector);

  variable_list tensors_;
  std::vector<Group> groups_;
};

/// The node of one call to a custom `Function`.
class FunctionNode final : public Node {
 public:
  using Derivative = variable_list (*)(AutogradContext*, variable_list);

  /// `jvp` may be null.
  FunctionNode(const std::type_info& type, Derivative backward, Derivative jvp,
               const FunctionArguments& arguments);

  std::string name() const override;
  void release_variables() override;

  AutogradContext* context() { return &context_; }

  /// Gives the outputs of `forward` their history, and saves what it asked to have saved.
  variable_list finish(const FunctionArguments& arguments, variable_list outputs);

 private:
  friend class AutogradContext;

  struct Saved {
    SavedTensor value;
    // One of the two says where the tensor came from. An edge to this node would be a cycle.
    Edge history;
    std::optional<uint32_t> output_nr;
    // A leaf comes back as itself while it has this storage, so that backward can use its `grad()`.
    Tensor leaf;
    Storage leaf_storage;
  };

  void backward(const BackwardCall& call) override;
  // It may have side effects, or make gradients out of nothing.
  bool runs_without_gradients() const override { return true; }

  bool is_constant(const Tensor& output) const;
  Tensor wrap_output(const Tensor& output, TensorList inputs, TensorList outputs);
  void save(const Tensor& tensor, TensorList inputs, TensorList outputs, TensorList wrapped);
  void note_outputs_in_saved_data(TensorList outputs, TensorList wrapped);
  variable_list call_backward(variable_list grads);
  void push_tangents(TensorList inputs, TensorList outputs, variable_list wrapped);
  size_t slot_count(bool opens_vectors) const;
  bool edges_are_as_in_libtorch() const;

  const std::type_info& type_;
  Derivative backward_, jvp_;
  AutogradContext context_{*this};
  std::vector<FunctionArguments::Group> groups_;
  bool has_dual_inputs_;
  std::vector<Saved> saved_;
  std::vector<std::pair<Tensor, uint32_t>> outputs_in_saved_data_;
};

namespace detail {

template <class F, class = void>
inline constexpr FunctionNode::Derivative kJvpOf = nullptr;
template <class F>
inline constexpr FunctionNode::Derivative kJvpOf<F, std::void_t<decltype(&F::jvp)>> =
    [](AutogradContext* context, variable_list tangents) -> variable_list {
  return F::jvp(context, tangents);
};

}  // namespace detail

/// The base of an op with a hand-written gradient. `Derived` defines
///
///     static Tensor forward(AutogradContext* ctx, ...);  // Or a variable_list.
///     static variable_list backward(AutogradContext* ctx, variable_list grads);
///
/// where `backward` returns one gradient per argument of `forward`: undefined for a non-tensor, and
/// one for each tensor of a list. If `backward` is not differentiable, forward mode needs
///
///     static variable_list jvp(AutogradContext* ctx, variable_list tangents);
///
/// which gets one tangent per tensor argument and returns one per output.
template <class Derived>
struct Function {
  /// Runs `forward` with autograd off, and records `backward` as its derivative.
  template <class... Args>
  static auto apply(Args&&... args) {
    FunctionArguments arguments;
    (arguments.add(args), ...);
    const auto backward = [](AutogradContext* context, variable_list grads) -> variable_list {
      return Derived::backward(context, grads);
    };
    const auto node =
        make_intrusive<FunctionNode>(typeid(Derived), backward, detail::kJvpOf<Derived>, arguments);
    auto outputs = [&] {
      const AutoDispatchBelowAutograd untracked;
      return Derived::forward(node->context(), std::forward<Args>(args)...);
    }();
    if constexpr (std::is_same_v<decltype(outputs), Tensor>) {
      variable_list one;
      one.push_back(std::move(outputs));
      return Tensor(node->finish(arguments, std::move(one))[0]);
    } else {
      return node->finish(arguments, std::move(outputs));
    }
  }
};

}  // namespace torch::autograd
