#pragma once

#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// The settings of `SGD`.
struct SGDOptions : OptimizerCloneableOptions<SGDOptions> {
  SGDOptions(double lr) { lr_.set(lr); }

  double get_lr() const override { return lr(); }
  void set_lr(double lr) override { lr_.set(lr); }
  void inherit_from(const OptimizerOptions& defaults) override;
  void check_values() const override;
  void list_fields(detail::Fields& fields) override;

  /// The learning rate.
  TAPER_INHERITABLE_ARG(double, lr) = 0;
  /// How much of its velocity a parameter keeps from step to step.
  TAPER_INHERITABLE_ARG(double, momentum) = 0;
  /// The share of each gradient, after the first, that the velocity does not take up.
  TAPER_INHERITABLE_ARG(double, dampening) = 0;
  /// Adds this multiple of each parameter to its gradient.
  TAPER_INHERITABLE_ARG(double, weight_decay) = 0;
  /// Steps by the gradient and the velocity it leads to, as Nesterov does.
  TAPER_INHERITABLE_ARG(bool, nesterov) = false;
};

/// Whether all the settings are equal.
bool operator==(const SGDOptions& a, const SGDOptions& b);

/// A parameter's velocity. Without momentum there is no state.
struct SGDParamState : OptimizerCloneableParamState<SGDParamState> {
  void list_fields(detail::Fields& fields) override;

  TORCH_ARG(Tensor, momentum_buffer);
};

/// Stochastic gradient descent, with optional momentum.
class SGD : public Optimizer {
 public:
  explicit SGD(const std::vector<OptimizerParamGroup>& param_groups, const SGDOptions& defaults);
  explicit SGD(std::vector<Tensor> params, const SGDOptions& defaults);

  Tensor step(LossClosure closure = nullptr) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

}  // namespace torch::optim
