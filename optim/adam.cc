#include "taper/optim/adam.h"

#include <array>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/optim/fields.h"
#include "taper/optim/step_plan.h"

namespace torch::optim {
namespace {

template <class Options>
void check(const char* name, const Options& options) {
  const auto [beta1, beta2] = options.betas();
  TORCH_CHECK(options.lr() >= 0, name, ": Invalid learning rate: ", options.lr());
  TORCH_CHECK(options.eps() >= 0, name, ": Invalid epsilon value: ", options.eps());
  TORCH_CHECK(beta1 >= 0 && beta1 < 1, name, ": Invalid beta parameter at index 0: ", beta1);
  TORCH_CHECK(beta2 >= 0 && beta2 < 1, name, ": Invalid beta parameter at index 1: ", beta2);
  TORCH_CHECK(options.weight_decay() >= 0, name,
              ": Invalid weight_decay value: ", options.weight_decay());
}

template <class Options>
bool same_settings(const Options& a, const Options& b) {
  return a.lr() == b.lr() && a.betas() == b.betas() && a.eps() == b.eps() &&
         a.weight_decay() == b.weight_decay() && a.amsgrad() == b.amsgrad();
}

template <class Options>
void list_settings(detail::Fields& fields, Options& options, bool decoupled) {
  fields("lr", options.lr());
  fields("betas", options.betas());
  fields("eps", options.eps());
  fields("weight_decay", options.weight_decay());
  fields("amsgrad", options.amsgrad());
  fields.fixed("maximize", false);
  fields.fixed("decoupled_weight_decay", decoupled, /*is_moot=*/options.weight_decay() == 0);
}

template <class State>
void list_state(detail::Fields& fields, State& state) {
  fields("step", state.step());
  fields.buffer("exp_avg", state.exp_avg());
  fields.buffer("exp_avg_sq", state.exp_avg_sq());
  fields.buffer("max_exp_avg_sq", state.max_exp_avg_sq(), /*is_optional=*/true);
}

template <class Options, class State>
Tensor take_step(const char* name, Optimizer& optimizer, const Optimizer::LossClosure& closure,
                 bool decoupled) {
  Tensor loss = detail::evaluate(closure);
  const NoGradGuard no_grad;
  const auto buffers = [](const Options& options, State& state) {
    return std::array{detail::Buffer{"exp_avg", &state.exp_avg()},
                      detail::Buffer{"exp_avg_sq", &state.exp_avg_sq()},
                      detail::Buffer{"max_exp_avg_sq", &state.max_exp_avg_sq(), options.amsgrad()}};
  };
  auto updates = detail::plan_step<Options, State>(name, optimizer, buffers);
  for (const auto& update : updates) ++update.state->step();
  const auto step = [](const auto& update) { return update.state->step(); };
  detail::in_batches(updates, buffers, step, [&](const auto& update, const auto& batch) {
    const Options& options = *update.options;
    const auto [beta1, beta2] = options.betas();
    const auto& [exp_avgs, exp_avg_sqs, maxima] = batch.buffers;
    if (const auto condition = detail::Skipping::condition(optimizer, update.param->device())) {
      return at::internal::adam_update_unless(batch.params, batch.gradients, exp_avgs, exp_avg_sqs,
                                              maxima, options.lr(), beta1, beta2, step(update),
                                              options.eps(), options.weight_decay(), decoupled,
                                              condition->skip, condition->skipped);
    }
    at::internal::adam_update(batch.params, batch.gradients, exp_avgs, exp_avg_sqs, maxima,
                              options.lr(), beta1, beta2, step(update), options.eps(),
                              options.weight_decay(), decoupled);
  });
  return loss;
}

}  // namespace

void AdamOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other = detail::downcast<const AdamOptions>("AdamOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  betas_.inherit(other.betas_);
  eps_.inherit(other.eps_);
  weight_decay_.inherit(other.weight_decay_);
  amsgrad_.inherit(other.amsgrad_);
}

void AdamOptions::check_values() const { check("Adam", *this); }

void AdamOptions::list_fields(detail::Fields& fields) {
  list_settings(fields, *this, /*decoupled=*/false);
}

bool operator==(const AdamOptions& a, const AdamOptions& b) { return same_settings(a, b); }

void AdamParamState::list_fields(detail::Fields& fields) { list_state(fields, *this); }

Adam::Adam(const std::vector<OptimizerParamGroup>& param_groups, const AdamOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {}

Adam::Adam(std::vector<Tensor> params, const AdamOptions& defaults)
    : Optimizer(std::move(params), defaults.clone()) {}

std::unique_ptr<OptimizerParamState> Adam::new_state() const {
  return std::make_unique<AdamParamState>();
}

Tensor Adam::step(LossClosure closure) {
  return take_step<AdamOptions, AdamParamState>("Adam", *this, closure, /*decoupled=*/false);
}

void AdamWOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other = detail::downcast<const AdamWOptions>("AdamWOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  betas_.inherit(other.betas_);
  eps_.inherit(other.eps_);
  weight_decay_.inherit(other.weight_decay_);
  amsgrad_.inherit(other.amsgrad_);
}

void AdamWOptions::check_values() const { check("AdamW", *this); }

void AdamWOptions::list_fields(detail::Fields& fields) {
  list_settings(fields, *this, /*decoupled=*/true);
}

bool operator==(const AdamWOptions& a, const AdamWOptions& b) { return same_settings(a, b); }

void AdamWParamState::list_fields(detail::Fields& fields) { list_state(fields, *this); }

AdamW::AdamW(const std::vector<OptimizerParamGroup>& param_groups, const AdamWOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {}

AdamW::AdamW(std::vector<Tensor> params, const AdamWOptions& defaults)
    : Optimizer(std::move(params), defaults.clone()) {}

std::unique_ptr<OptimizerParamState> AdamW::new_state() const {
  return std::make_unique<AdamWParamState>();
}

Tensor AdamW::step(LossClosure closure) {
  return take_step<AdamWOptions, AdamWParamState>("AdamW", *this, closure, /*decoupled=*/true);
}

}  // namespace torch::optim
