#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// The settings of `LBFGS`.
struct LBFGSOptions : OptimizerCloneableOptions<LBFGSOptions> {
  LBFGSOptions() = default;
  LBFGSOptions(double lr) { lr_.set(lr); }

  double get_lr() const override { return lr(); }
  void set_lr(double lr) override { lr_.set(lr); }
  void inherit_from(const OptimizerOptions& defaults) override;
  void check_values() const override;
  void list_fields(detail::Fields& fields) override;

  /// The length of each move, or the first length that the line search tries.
  TAPER_INHERITABLE_ARG(double, lr) = 1;
  /// The most iterations in one step.
  TAPER_INHERITABLE_ARG(int64_t, max_iter) = 20;
  /// A step begins no iteration after this many calls of the closure. 5/4 of `max_iter` by default.
  TAPER_INHERITABLE_ARG(std::optional<int64_t>, max_eval) = std::optional<int64_t>();
  /// A step ends once no element of the gradient is larger than this.
  TAPER_INHERITABLE_ARG(double, tolerance_grad) = 1e-7;
  /// A step ends once the loss, or every parameter, changes by less than this.
  TAPER_INHERITABLE_ARG(double, tolerance_change) = 1e-9;
  /// How many past moves make up the estimate of the curvature.
  TAPER_INHERITABLE_ARG(int64_t, history_size) = 100;
  /// "strong_wolfe" searches for the length of each move.
  TAPER_INHERITABLE_ARG(std::optional<std::string>, line_search_fn) = std::optional<std::string>();
};

/// Whether all the settings are equal.
bool operator==(const LBFGSOptions& a, const LBFGSOptions& b);

/// The state of all the parameters as one vector, kept under the key of the first.
struct LBFGSParamState : OptimizerCloneableParamState<LBFGSParamState> {
  void list_fields(detail::Fields& fields) override;

  /// The calls of the closure and the iterations, over all steps.
  TORCH_ARG(int64_t, func_evals) = 0;
  TORCH_ARG(int64_t, n_iter) = 0;
  /// The last move was `t * d`, from a point with this loss and gradient.
  TORCH_ARG(double, t) = 0;
  TORCH_ARG(Tensor, d);
  TORCH_ARG(double, prev_loss) = 0;
  TORCH_ARG(Tensor, prev_flat_grad);
  /// The multiple of the identity from which the estimate of the inverse Hessian starts.
  TORCH_ARG(Tensor, H_diag);
  /// Past changes of the gradient, the moves that caused them, and one over their dot products.
  TORCH_ARG(std::deque<Tensor>, old_dirs);
  TORCH_ARG(std::deque<Tensor>, old_stps);
  TORCH_ARG(std::deque<Tensor>, ro);
  /// The weight of each of `old_dirs` in the last direction.
  TORCH_ARG(std::optional<std::vector<Tensor>>, al);
};

/// Limited-memory BFGS, a quasi-Newton method. It takes one group of parameters, on one device.
class LBFGS : public Optimizer {
 public:
  explicit LBFGS(const std::vector<OptimizerParamGroup>& param_groups,
                 const LBFGSOptions& defaults = {});
  explicit LBFGS(std::vector<Tensor> params, const LBFGSOptions& defaults = {});

  /// Iterates, calling `closure` at each point, and returns the first loss. If that throws, the
  /// parameters and the state are as before.
  Tensor step(LossClosure closure) override;

 protected:
  std::unique_ptr<OptimizerParamState> new_state() const override;
};

}  // namespace torch::optim
