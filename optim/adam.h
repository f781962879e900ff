#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// The settings of `Adam`.
struct AdamOptions : OptimizerCloneableOptions<AdamOptions> {
  using betas_t = std::tuple<double, double>;

  AdamOptions() = default;
  AdamOptions(double lr) { lr_.set(lr); }

  double get_lr() const override { return lr(); }
  void set_lr(double lr) override { lr_.set(lr); }
  void inherit_from(const OptimizerOptions& defaults) override;
  void check_values() const override;
  void list_fields(detail::Fields& fields) override;

  /// The learning rate.
  TAPER_INHERITABLE_ARG(double, lr) = 1e-3;
  /// The decay rates of the averages of the gradient and of its square.
  TAPER_INHERITABLE_ARG(betas_t, betas) = betas_t(0.9, 0.999);
  /// Keeps the denominator away from zero.
  TAPER_INHERITABLE_ARG(double, eps) = 1e-8;
  /// Adds this multiple of each parameter to its gradient.
  TAPER_INHERITABLE_ARG(double, weight_decay) = 0;
  /// Divides by the largest second moment so far, so that steps cannot grow.
  TAPER_INHERITABLE_ARG(bool, amsgrad) = false;
};

/// Whether all the settings are equal.
bool operator==(const AdamOptions& a, const AdamOptions& b);

/// A parameter's step count and moments. It has the maximum only with `amsgrad`.
struct AdamParamState : OptimizerCloneableParamState<AdamParamState> {
  void list_fields(detail::Fields& fields) override;

  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, exp_avg);
  TORCH_ARG(Tensor, exp_avg_sq);
  TORCH_ARG(Tensor, max_exp_avg_sq);
};

/// Adam, which steps by the gradient's running mean over its running root mean square.
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<OptimizerParamGroup>& param_groups,
                const AdamOptions& defaults = {});
  explicit Adam(std::vector<Tensor> params, const AdamOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

/// The settings of `AdamW`.
struct AdamWOptions : OptimizerCloneableOptions<AdamWOptions> {
  using betas_t = std::tuple<double, double>;

  AdamWOptions() = default;
  AdamWOptions(double lr) { lr_.set(lr); }

  double get_lr() const override { return lr(); }
  void set_lr(double lr) override { lr_.set(lr); }
  void inherit_from(const OptimizerOptions& defaults) override;
  void check_values() const override;
  void list_fields(detail::Fields& fields) override;

  /// The learning rate.
  TAPER_INHERITABLE_ARG(double, lr) = 1e-3;
  /// The decay rates of the averages of the gradient and of its square.
  TAPER_INHERITABLE_ARG(betas_t, betas) = betas_t(0.9, 0.999);
  /// Keeps the denominator away from zero.
  TAPER_INHERITABLE_ARG(double, eps) = 1e-8;
  /// Shrinks each parameter by this share, times the learning rate, at each step.
  TAPER_INHERITABLE_ARG(double, weight_decay) = 1e-2;
  /// Divides by the largest second moment so far, so that steps cannot grow.
  TAPER_INHERITABLE_ARG(bool, amsgrad) = false;
};

/// Whether all the settings are equal.
bool operator==(const AdamWOptions& a, const AdamWOptions& b);

/// A parameter's step count and moments. It has the maximum only with `amsgrad`.
struct AdamWParamState : OptimizerCloneableParamState<AdamWParamState> {
  void list_fields(detail::Fields& fields) override;

  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, exp_avg);
  TORCH_ARG(Tensor, exp_avg_sq);
  TORCH_ARG(Tensor, max_exp_avg_sq);
};

/// Adam with weight decay that does not pass through the moments.
class AdamW : public Optimizer {
 public:
  explicit AdamW(const std::vector<OptimizerParamGroup>& param_groups,
                 const AdamWOptions& defaults = {});
  explicit AdamW(std::vector<Tensor> params, const AdamWOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

}  // namespace torch::optim
