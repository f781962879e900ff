#pragma once

#include <cstdint>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// The settings of `RMSprop`.
struct RMSpropOptions : OptimizerCloneableOptions<RMSpropOptions> {
  RMSpropOptions() = default;
  RMSpropOptions(double lr) { lr_.set(lr); }

  double get_lr() const override { return lr(); }
  void set_lr(double lr) override { lr_.set(lr); }
  void inherit_from(const OptimizerOptions& defaults) override;
  void check_values() const override;
  void list_fields(detail::Fields& fields) override;

  /// The learning rate.
  TAPER_INHERITABLE_ARG(double, lr) = 1e-2;
  /// The decay rate of the averages.
  TAPER_INHERITABLE_ARG(double, alpha) = 0.99;
  /// Keeps the denominator away from zero.
  TAPER_INHERITABLE_ARG(double, eps) = 1e-8;
  /// Adds this multiple of each parameter to its gradient.
  TAPER_INHERITABLE_ARG(double, weight_decay) = 0;
  /// How much of its velocity a parameter keeps from step to step.
  TAPER_INHERITABLE_ARG(double, momentum) = 0;
  /// Divides by the gradient's standard deviation instead of its root mean square.
  TAPER_INHERITABLE_ARG(bool, centered) = false;
};

/// Whether all the settings are equal.
bool operator==(const RMSpropOptions& a, const RMSpropOptions& b);

/// A parameter's step count and averages. It has the last two only if the options need them.
struct RMSpropParamState : OptimizerCloneableParamState<RMSpropParamState> {
  void list_fields(detail::Fields& fields) override;

  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, square_avg);
  TORCH_ARG(Tensor, momentum_buffer);
  TORCH_ARG(Tensor, grad_avg);
};

/// RMSprop, which steps by the gradient over its running root mean square.
class RMSprop : public Optimizer {
 public:
  explicit RMSprop(const std::vector<OptimizerParamGroup>& param_groups,
                   const RMSpropOptions& defaults = {});
  explicit RMSprop(std::vector<Tensor> params, const RMSpropOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

}  // namespace torch::optim
