#include "taper/optim/sparse_adam.h"

#include <array>
#include <cmath>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/optim/fields.h"
#include "taper/optim/step_plan.h"

namespace torch::optim {

void SparseAdamOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other =
      detail::downcast<const SparseAdamOptions>("SparseAdamOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  betas_.inherit(other.betas_);
  eps_.inherit(other.eps_);
}

void SparseAdamOptions::check_values() const {
  const auto [beta1, beta2] = betas();
  TORCH_CHECK(lr() >= 0, "SparseAdam: Invalid learning rate: ", lr());
  TORCH_CHECK(eps() >= 0, "SparseAdam: Invalid epsilon value: ", eps());
  TORCH_CHECK(beta1 >= 0 && beta1 < 1, "SparseAdam: Invalid beta parameter at index 0: ", beta1);
  TORCH_CHECK(beta2 >= 0 && beta2 < 1, "SparseAdam: Invalid beta parameter at index 1: ", beta2);
}

void SparseAdamOptions::list_fields(detail::Fields& fields) {
  fields("lr", lr_);
  fields("betas", betas_);
  fields("eps", eps_);
  fields.fixed("maximize", false);
}

bool operator==(const SparseAdamOptions& a, const SparseAdamOptions& b) {
  return a.lr() == b.lr() && a.betas() == b.betas() && a.eps() == b.eps();
}

void SparseAdamParamState::list_fields(detail::Fields& fields) {
  fields("step", step_);
  fields.buffer("exp_avg", exp_avg_);
  fields.buffer("exp_avg_sq", exp_avg_sq_);
}

SparseAdam::SparseAdam(const std::vector<OptimizerParamGroup>& param_groups,
                       const SparseAdamOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {}

SparseAdam::SparseAdam(std::vector<Tensor> params, const SparseAdamOptions& defaults)
    : Optimizer(std::move(params), defaults.clone()) {}

std::unique_ptr<OptimizerParamState> SparseAdam::new_state() const {
  return std::make_unique<SparseAdamParamState>();
}

Tensor SparseAdam::step(LossClosure closure) {
  Tensor loss = detail::evaluate(closure);
  const NoGradGuard no_grad;
  const auto buffers = [](const SparseAdamOptions& /*options*/, SparseAdamParamState& state) {
    return std::array{detail::Buffer{"exp_avg", &state.exp_avg()},
                      detail::Buffer{"exp_avg_sq", &state.exp_avg_sq()}};
  };
  auto updates = detail::plan_step<SparseAdamOptions, SparseAdamParamState>(
      "SparseAdam", *this, buffers, detail::Layouts::kSparseGradients);
  for (const auto& update : updates) ++update.state->step();
  const auto step = [](const auto& update) { return update.state->step(); };
  detail::in_batches(updates, buffers, step, [&](const auto& update, const auto& batch) {
    const SparseAdamOptions& options = *update.options;
    const auto [beta1, beta2] = options.betas();
    // Unlike Adam, it adds `eps` before it corrects the second moment for its bias.
    const double eps = options.eps() / std::sqrt(1 - std::pow(beta2, step(update)));
    at::internal::adam_update(batch.params, batch.gradients, batch.buffers[0], batch.buffers[1], {},
                              options.lr(), beta1, beta2, step(update), eps, /*weight_decay=*/0,
                              /*decoupled=*/false);
  });
  return loss;
}

}  // namespace torch::optim
