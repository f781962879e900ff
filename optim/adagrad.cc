#include "taper/optim/adagrad.h"

#include <array>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/optim/fields.h"
#include "taper/optim/step_plan.h"

namespace torch::optim {
namespace {

void check_no_decay_of_sparse(const std::vector<OptimizerParamGroup>& groups) {
  for (const OptimizerParamGroup& group : groups) {
    const auto& options =
        detail::downcast<const AdagradOptions>("Adagrad", "options", group.options());
    for (const Tensor& param : group.params()) {
      TORCH_CHECK(options.weight_decay() == 0 || !param.grad().is_encoded(),
                  "Adagrad: weight_decay option is not compatible with sparse gradients");
    }
  }
}

}  // namespace

void AdagradOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other =
      detail::downcast<const AdagradOptions>("AdagradOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  lr_decay_.inherit(other.lr_decay_);
  weight_decay_.inherit(other.weight_decay_);
  initial_accumulator_value_.inherit(other.initial_accumulator_value_);
  eps_.inherit(other.eps_);
}

void AdagradOptions::check_values() const {
  TORCH_CHECK(lr() >= 0, "Adagrad: Invalid learning rate: ", lr());
  TORCH_CHECK(lr_decay() >= 0, "Adagrad: Invalid lr_decay value: ", lr_decay());
  TORCH_CHECK(weight_decay() >= 0, "Adagrad: Invalid weight_decay value: ", weight_decay());
  TORCH_CHECK(initial_accumulator_value() >= 0,
              "Adagrad: Invalid initial_accumulator_value value: ", initial_accumulator_value());
  TORCH_CHECK(eps() >= 0, "Adagrad: Invalid epsilon value: ", eps());
}

void AdagradOptions::list_fields(detail::Fields& fields) {
  fields("lr", lr_);
  fields("lr_decay", lr_decay_);
  fields("weight_decay", weight_decay_);
  fields("initial_accumulator_value", initial_accumulator_value_);
  fields("eps", eps_);
  fields.fixed("maximize", false);
}

bool operator==(const AdagradOptions& a, const AdagradOptions& b) {
  return a.lr() == b.lr() && a.lr_decay() == b.lr_decay() && a.weight_decay() == b.weight_decay() &&
         a.initial_accumulator_value() == b.initial_accumulator_value() && a.eps() == b.eps();
}

void AdagradParamState::list_fields(detail::Fields& fields) {
  fields("step", step_);
  fields.buffer("sum", sum_);
}

Adagrad::Adagrad(const std::vector<OptimizerParamGroup>& param_groups,
                 const AdagradOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {}

Adagrad::Adagrad(std::vector<Tensor> params, const AdagradOptions& defaults)
    : Optimizer(std::move(params), defaults.clone()) {}

std::unique_ptr<OptimizerParamState> Adagrad::new_state() const {
  return std::make_unique<AdagradParamState>();
}

Tensor Adagrad::step(LossClosure closure) {
  Tensor loss = detail::evaluate(closure);
  const NoGradGuard no_grad;
  check_no_decay_of_sparse(param_groups());
  const auto buffers = [](const AdagradOptions& options, AdagradParamState& state) {
    return std::array{
        detail::Buffer{"sum", &state.sum(), true, options.initial_accumulator_value()}};
  };
  auto updates = detail::plan_step<AdagradOptions, AdagradParamState>(
      "Adagrad", *this, buffers, detail::Layouts::kAnyGradients);
  for (const auto& update : updates) ++update.state->step();
  const auto step = [](const auto& update) { return update.state->step(); };
  detail::in_batches(updates, buffers, step, [&](const auto& update, const auto& batch) {
    const AdagradOptions& options = *update.options;
    const double lr =
        options.lr() / (1 + static_cast<double>(step(update) - 1) * options.lr_decay());
    at::internal::adagrad_update(batch.params, batch.gradients, batch.buffers[0], lr, options.eps(),
                                 options.weight_decay());
  });
  return loss;
}

}  // namespace torch::optim
