#include "taper/optim/rmsprop.h"

#include <array>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/optim/fields.h"
#include "taper/optim/step_plan.h"

namespace torch::optim {

void RMSpropOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other =
      detail::downcast<const RMSpropOptions>("RMSpropOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  alpha_.inherit(other.alpha_);
  eps_.inherit(other.eps_);
  weight_decay_.inherit(other.weight_decay_);
  momentum_.inherit(other.momentum_);
  centered_.inherit(other.centered_);
}

void RMSpropOptions::check_values() const {
  TORCH_CHECK(lr() >= 0, "RMSprop: Invalid learning rate: ", lr());
  TORCH_CHECK(alpha() >= 0, "RMSprop: Invalid alpha value: ", alpha());
  TORCH_CHECK(eps() >= 0, "RMSprop: Invalid epsilon value: ", eps());
  TORCH_CHECK(weight_decay() >= 0, "RMSprop: Invalid weight_decay value: ", weight_decay());
  TORCH_CHECK(momentum() >= 0, "RMSprop: Invalid momentum value: ", momentum());
}

void RMSpropOptions::list_fields(detail::Fields& fields) {
  fields("lr", lr_);
  fields("alpha", alpha_);
  fields("eps", eps_);
  fields("weight_decay", weight_decay_);
  fields("momentum", momentum_);
  fields("centered", centered_);
  fields.fixed("maximize", false);
}

bool operator==(const RMSpropOptions& a, const RMSpropOptions& b) {
  return a.lr() == b.lr() && a.alpha() == b.alpha() && a.eps() == b.eps() &&
         a.weight_decay() == b.weight_decay() && a.momentum() == b.momentum() &&
         a.centered() == b.centered();
}

void RMSpropParamState::list_fields(detail::Fields& fields) {
  fields("step", step_);
  fields.buffer("square_avg", square_avg_);
  fields.buffer("momentum_buffer", momentum_buffer_, /*is_optional=*/true);
  fields.buffer("grad_avg", grad_avg_, /*is_optional=*/true);
}

RMSprop::RMSprop(const std::vector<OptimizerParamGroup>& param_groups,
                 const RMSpropOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {}

RMSprop::RMSprop(std::vector<Tensor> params, const RMSpropOptions& defaults)
    : Optimizer(std::move(params), defaults.clone()) {}

std::unique_ptr<OptimizerParamState> RMSprop::new_state() const {
  return std::make_unique<RMSpropParamState>();
}

Tensor RMSprop::step(LossClosure closure) {
  Tensor loss = detail::evaluate(closure);
  const NoGradGuard no_grad;
  const auto buffers = [](const RMSpropOptions& options, RMSpropParamState& state) {
    return std::array{
        detail::Buffer{"square_avg", &state.square_avg()},
        detail::Buffer{"grad_avg", &state.grad_avg(), options.centered()},
        detail::Buffer{"momentum_buffer", &state.momentum_buffer(), options.momentum() > 0}};
  };
  auto updates = detail::plan_step<RMSpropOptions, RMSpropParamState>("RMSprop", *this, buffers);
  for (const auto& update : updates) ++update.state->step();
  const auto any_step = [](const auto& /*update*/) { return 0; };
  detail::in_batches(updates, buffers, any_step, [&](const auto& update, const auto& batch) {
    const RMSpropOptions& options = *update.options;
    const auto& [square_avgs, grad_avgs, momentum_buffers] = batch.buffers;
    if (const auto condition = detail::Skipping::condition(*this, update.param->device())) {
      return at::internal::rmsprop_update_unless(
          batch.params, batch.gradients, square_avgs, grad_avgs, momentum_buffers, options.lr(),
          options.alpha(), options.eps(), options.weight_decay(), options.momentum(),
          condition->skip);
    }
    at::internal::rmsprop_update(batch.params, batch.gradients, square_avgs, grad_avgs,
                                 momentum_buffers, options.lr(), options.alpha(), options.eps(),
                                 options.weight_decay(), options.momentum());
  });
  return loss;
}

}  // namespace torch::optim
