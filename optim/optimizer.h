#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "taper/aten/core/arg.h"
#include "taper/aten/ops/tensor.h"
#include "taper/optim/options.h"

namespace torch::optim {
namespace detail {
class Skipping;
}

/// What an optimizer remembers about one parameter between steps.
class OptimizerParamState {
 public:
  OptimizerParamState() = default;
  OptimizerParamState(const OptimizerParamState&) = default;
  OptimizerParamState& operator=(const OptimizerParamState&) = default;
  virtual ~OptimizerParamState() = default;

  /// Makes a copy that shares its tensors. `OptimizerCloneableParamState` provides it.
  virtual std::unique_ptr<OptimizerParamState> clone() const;

  /// Saves and loads the state. The built-in classes provide both through `list_fields`.
  virtual void serialize(torch::serialize::OutputArchive& archive) const;
  virtual void serialize(torch::serialize::InputArchive& archive);
  virtual void list_fields(detail::Fields& fields);
};

/// The base of an optimizer's state, which copies it as a `Derived`.
template <class Derived>
class OptimizerCloneableParamState : public OptimizerParamState {
 public:
  std::unique_ptr<OptimizerParamState> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

/// Parameters that share options. Without options of its own, a group gets the optimizer's.
class OptimizerParamGroup {
 public:
  OptimizerParamGroup(std::vector<Tensor> params);
  OptimizerParamGroup(std::vector<Tensor> params, std::unique_ptr<OptimizerOptions> options);
  OptimizerParamGroup(const OptimizerParamGroup& other);
  OptimizerParamGroup(OptimizerParamGroup&& other) noexcept;
  OptimizerParamGroup& operator=(OptimizerParamGroup other) noexcept;
  ~OptimizerParamGroup();

  /// Whether the group has options. Every group of an optimizer has.
  bool has_options() const { return options_ != nullptr; }
  /// The group's options. Throws if it has none.
  OptimizerOptions& options();
  const OptimizerOptions& options() const;
  /// Replaces the group's options.
  void set_options(std::unique_ptr<OptimizerOptions> options);

  /// The group's parameters.
  std::vector<Tensor>& params() { return params_; }
  const std::vector<Tensor>& params() const { return params_; }

  /// The rate from before its first scheduler, which later ones also start from until it is reset.
  std::optional<double>& initial_lr() { return initial_lr_; }
  const std::optional<double>& initial_lr() const { return initial_lr_; }

 protected:
  std::vector<Tensor> params_;
  std::unique_ptr<OptimizerOptions> options_;
  std::optional<double> initial_lr_;
};

/// Updates parameters from their gradients. A subclass provides `step`.
class Optimizer {
 public:
  /// Recomputes the loss and its gradients, and returns the loss.
  using LossClosure = std::function<Tensor()>;
  /// Each parameter's state, under the key `param.unsafeGetTensorImpl()`.
  using StateMap = std::unordered_map<void*, std::unique_ptr<OptimizerParamState>>;

  explicit Optimizer(const std::vector<OptimizerParamGroup>& param_groups,
                     std::unique_ptr<OptimizerOptions> defaults);
  explicit Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  virtual ~Optimizer();

  /// Calls `closure` if there is one, updates the parameters that have gradients, and returns the
  /// closure's loss.
  virtual Tensor step(LossClosure closure = nullptr) = 0;

  /// Drops every parameter's gradient, or fills it with zeros if not `set_to_none`.
  void zero_grad(bool set_to_none = true);

  /// Adds leaf tensors that no other group holds. One that is listed twice is kept once.
  void add_param_group(const OptimizerParamGroup& param_group);

  /// Adds leaf tensors that no other group holds to the first group.
  void add_parameters(const std::vector<Tensor>& parameters);

  /// The options that a new group inherits.
  OptimizerOptions& defaults() noexcept { return *defaults_; }
  const OptimizerOptions& defaults() const noexcept { return *defaults_; }

  /// The groups, in the order they were added.
  std::vector<OptimizerParamGroup>& param_groups() noexcept { return param_groups_; }
  const std::vector<OptimizerParamGroup>& param_groups() const noexcept { return param_groups_; }

  /// The state of the parameters that have been stepped. After a `GradScaler`'s steps on a GPU,
  /// this waits to learn how many were skipped, so call it anew and do not keep the reference.
  StateMap& state();
  const StateMap& state() const;

  /// The parameters of the first group.
  std::vector<Tensor>& parameters() { return param_groups_.at(0).params(); }
  const std::vector<Tensor>& parameters() const { return param_groups_.at(0).params(); }

  /// How many parameters all the groups hold.
  size_t size() const noexcept;

  /// Writes the groups' options and the state, as Python's `state_dict` has them.
  virtual void save(torch::serialize::OutputArchive& archive) const;
  /// Reads them for parameters of the same sizes in the same order, or throws and changes nothing.
  virtual void load(torch::serialize::InputArchive& archive);

 protected:
  /// An empty state for `load` to fill. A subclass that keeps state overrides this, or `load`.
  virtual std::unique_ptr<OptimizerParamState> new_state() const;

  std::vector<OptimizerParamGroup> param_groups_;
  StateMap state_;
  std::unique_ptr<OptimizerOptions> defaults_;

 private:
  friend class detail::Skipping;

  /// Null until a `GradScaler` leaves it to a device whether a step is taken.
  std::unique_ptr<detail::Skipping> skipping_;
};

}  // namespace torch::optim
