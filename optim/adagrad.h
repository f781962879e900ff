#pragma once

#include <cstdint>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// The settings of `Adagrad`.
struct AdagradOptions : OptimizerCloneableOptions<AdagradOptions> {
  AdagradOptions() = default;
  AdagradOptions(double lr) { lr_.set(lr); }

  double get_lr() const override { return lr(); }
  void set_lr(double lr) override { lr_.set(lr); }
  void inherit_from(const OptimizerOptions& defaults) override;
  void check_values() const override;
  void list_fields(detail::Fields& fields) override;

  /// The learning rate.
  TAPER_INHERITABLE_ARG(double, lr) = 1e-2;
  /// Step n has the rate `lr / (1 + (n - 1) * lr_decay)`.
  TAPER_INHERITABLE_ARG(double, lr_decay) = 0;
  /// Adds this multiple of each parameter to its gradient, which must then be strided.
  TAPER_INHERITABLE_ARG(double, weight_decay) = 0;
  /// What the sums of squares start from.
  TAPER_INHERITABLE_ARG(double, initial_accumulator_value) = 0;
  /// Keeps the denominator away from zero.
  TAPER_INHERITABLE_ARG(double, eps) = 1e-10;
};

/// Whether all the settings are equal.
bool operator==(const AdagradOptions& a, const AdagradOptions& b);

/// A parameter's step count and the sum of its squared gradients.
struct AdagradParamState : OptimizerCloneableParamState<AdagradParamState> {
  void list_fields(detail::Fields& fields) override;

  TORCH_ARG(Tensor, sum);
  TORCH_ARG(int64_t, step) = 0;
};

/// Adagrad, which steps by the gradient over the root of the sum of its squares so far. A sparse
/// gradient costs only as much as its entries.
class Adagrad : public Optimizer {
 public:
  explicit Adagrad(const std::vector<OptimizerParamGroup>& param_groups,
                   const AdagradOptions& defaults = {});
  explicit Adagrad(std::vector<Tensor> params, const AdagradOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

}  // namespace torch::optim
