#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// The settings of `SparseAdam`.
struct SparseAdamOptions : OptimizerCloneableOptions<SparseAdamOptions> {
  using betas_t = std::tuple<double, double>;

  SparseAdamOptions() = default;
  SparseAdamOptions(double lr) { lr_.set(lr); }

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
};

/// Whether all the settings are equal.
bool operator==(const SparseAdamOptions& a, const SparseAdamOptions& b);

/// A parameter's step count and moments.
struct SparseAdamParamState : OptimizerCloneableParamState<SparseAdamParamState> {
  void list_fields(detail::Fields& fields) override;

  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, exp_avg);
  TORCH_ARG(Tensor, exp_avg_sq);
};

/// Adam for sparse gradients, as in Python. It touches only the elements that a gradient has, so
/// the moments of the others do not decay.
class SparseAdam : public Optimizer {
 public:
  explicit SparseAdam(const std::vector<OptimizerParamGroup>& param_groups,
                      const SparseAdamOptions& defaults = {});
  explicit SparseAdam(std::vector<Tensor> params, const SparseAdamOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

}  // namespace torch::optim
