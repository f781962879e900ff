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

/// The node of one call to a custom `Function`.
class FunctionNode final : public Node {
 public:
  using Backward = variable_list (*)(AutogradContext*, variable_list);

  /// `arguments` has an entry for each gradient that `function` returns, empty for a non-tensor.
  FunctionNode(const std::type_info& type, Backward function,
               const std::vector<std::optional<Tensor>>& arguments);

  std::string name() const override;
  void backward(const BackwardCall& call) override;
  void release_variables() override;

  AutogradContext* context() { return &context_; }

  /// Gives the outputs of `forward` their history, and saves what it asked to have saved.
  variable_list finish(const std::vector<std::optional<Tensor>>& arguments, variable_list outputs);

 private:
  friend class AutogradContext;

  struct Saved {
    SavedTensor value;
    // One of the two says where the tensor came from. An edge to this node would be a cycle.
    Edge history;
    std::optional<uint32_t> output_nr;
  };

  Tensor wrap_output(const Tensor& output, TensorList inputs, size_t output_count);
  void save(const Tensor& tensor, TensorList inputs, TensorList outputs);

  const std::type_info& type_;
  Backward function_;
  AutogradContext context_{*this};
  std::vector<bool> is_tensor_;
  std::vector<Saved> saved_;
  bool recording_ = false;
};

/// The base of an op with a hand-written gradient. `Derived` defines
///
///     static Tensor forward(AutogradContext* ctx, ...);  // Or a variable_list.
///     static variable_list backward(AutogradContext* ctx, variable_list grads);
///
/// where `backward` returns one gradient per argument of `forward`, undefined for non-tensors.
template <class Derived>
struct Function {
  /// Runs `forward` with grad mode off, and records `backward` as its derivative.
  template <class... Args>
  static auto apply(Args&&... args) {
    std::vector<std::optional<Tensor>> arguments;
    (collect(arguments, args), ...);
    const auto backward = [](AutogradContext* context, variable_list grads) -> variable_list {
      return Derived::backward(context, grads);
    };
    const auto node = make_intrusive<FunctionNode>(typeid(Derived), backward, arguments);
    auto outputs = [&] {
      const NoGradGuard no_grad;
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

 private:
  template <class T>
  static void collect(std::vector<std::optional<Tensor>>& arguments, const T& argument) {
    if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, std::optional<Tensor>>) {
      arguments.emplace_back(argument);
    } else if constexpr (std::is_same_v<T, variable_list> || std::is_same_v<T, TensorList>) {
      arguments.insert(arguments.end(), argument.begin(), argument.end());
    } else {
      arguments.emplace_back();
    }
  }
};

}  // namespace torch::autograd
