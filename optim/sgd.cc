#include "taper/optim/sgd.h"

#include <array>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/optim/fields.h"
#include "taper/optim/step_plan.h"

namespace torch::optim {

void SGDOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other = detail::downcast<const SGDOptions>("SGDOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  momentum_.inherit(other.momentum_);
  dampening_.inherit(other.dampening_);
  weight_decay_.inherit(other.weight_decay_);
  nesterov_.inherit(other.nesterov_);
}

void SGDOptions::check_values() const {
  TORCH_CHECK(lr() >= 0, "SGD: Invalid learning rate: ", lr());
  TORCH_CHECK(momentum() >= 0, "SGD: Invalid momentum value: ", momentum());
  TORCH_CHECK(weight_decay() >= 0, "SGD: Invalid weight_decay value: ", weight_decay());
  TORCH_CHECK(!nesterov() || (momentum() > 0 && dampening() == 0),
              "SGD: Nesterov momentum requires a momentum and zero dampening");
}

void SGDOptions::list_fields(detail::Fields& fields) {
  fields("lr", lr_);
  fields("momentum", momentum_);
  fields("dampening", dampening_);
  fields("weight_decay", weight_decay_);
  fields("nesterov", nesterov_);
  fields.fixed("maximize", false);
}

bool operator==(const SGDOptions& a, const SGDOptions& b) {
  return a.lr() == b.lr() && a.momentum() == b.momentum() && a.dampening() == b.dampening() &&
         a.weight_decay() == b.weight_decay() && a.nesterov() == b.nesterov();
}

void SGDParamState::list_fields(detail::Fields& fields) {
  fields.buffer("momentum_buffer", momentum_buffer_);
}

SGD::SGD(const std::vector<OptimizerParamGroup>& param_groups, const SGDOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {}

SGD::SGD(std::vector<Tensor> params, const SGDOptions& defaults)
    : Optimizer(std::move(params), defaults.clone()) {}

std::unique_ptr<OptimizerParamState> SGD::new_state() const {
  return std::make_unique<SGDParamState>();
}

Tensor SGD::step(LossClosure closure) {
  Tensor loss = detail::evaluate(closure);
  const NoGradGuard no_grad;
  const auto buffers = [](const SGDOptions& options, SGDParamState& state) {
    return std::array{
        detail::Buffer{"momentum_buffer", &state.momentum_buffer(), options.momentum() != 0}};
  };
  auto updates = detail::plan_step<SGDOptions, SGDParamState>("SGD", *this, buffers,
                                                              detail::Layouts::kAnyParameters);
  const auto is_first = [](const auto& update) { return update.has_new_buffers; };
  detail::in_batches(updates, buffers, is_first, [&](const auto& update, const auto& batch) {
    const SGDOptions& options = *update.options;
    // The velocity starts as the whole first gradient.
    const double dampening = is_first(update) ? 0 : options.dampening();
    if (const auto condition = detail::Skipping::condition(*this, update.param->device())) {
      return at::internal::sgd_update_unless(
          batch.params, batch.gradients, batch.buffers[0], options.lr(), options.momentum(),
          dampening, options.weight_decay(), options.nesterov(), condition->skip);
    }
    at::internal::sgd_update(batch.params, batch.gradients, batch.buffers[0], options.lr(),
                             options.momentum(), dampening, options.weight_decay(),
                             options.nesterov());
  });
  return loss;
}

}  // namespace torch::optim
