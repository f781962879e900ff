#include "taper/optim/optimizer.h"

#include <unordered_set>
#include <utility>

#include "taper/optim/fields.h"
#include "taper/optim/serialize.h"
#include "taper/optim/skipping.h"

namespace torch::optim {

std::unique_ptr<OptimizerParamState> OptimizerParamState::clone() const {
  TORCH_CHECK(false,
              "OptimizerParamState: clone() has not been implemented; derive your state from "
              "OptimizerCloneableParamState<YourState>");
}

void OptimizerParamState::serialize(torch::serialize::OutputArchive& archive) const {
  detail::Fields fields(archive);
  const_cast<OptimizerParamState*>(this)->list_fields(fields);
}

void OptimizerParamState::serialize(torch::serialize::InputArchive& archive) {
  detail::Fields fields(archive);
  list_fields(fields);
}

void OptimizerParamState::list_fields(detail::Fields& fields) {
  fields.unlisted("OptimizerParamState");
}

OptimizerParamGroup::OptimizerParamGroup(std::vector<Tensor> params) : params_(std::move(params)) {}

OptimizerParamGroup::OptimizerParamGroup(std::vector<Tensor> params,
                                         std::unique_ptr<OptimizerOptions> options)
    : params_(std::move(params)), options_(std::move(options)) {}

OptimizerParamGroup::OptimizerParamGroup(const OptimizerParamGroup& other)
    : params_(other.params_),
      options_(other.options_ ? other.options_->clone() : nullptr),
      initial_lr_(other.initial_lr_) {}

OptimizerParamGroup::OptimizerParamGroup(OptimizerParamGroup&& other) noexcept = default;

OptimizerParamGroup& OptimizerParamGroup::operator=(OptimizerParamGroup other) noexcept {
  params_ = std::move(other.params_);
  options_ = std::move(other.options_);
  initial_lr_ = other.initial_lr_;
  return *this;
}

OptimizerParamGroup::~OptimizerParamGroup() = default;

OptimizerOptions& OptimizerParamGroup::options() {
  return const_cast<OptimizerOptions&>(std::as_const(*this).options());
}

const OptimizerOptions& OptimizerParamGroup::options() const {
  TORCH_CHECK(has_options(),
              "OptimizerParamGroup: the group has no options; call set_options, or add it to an "
              "optimizer with add_param_group");
  return *options_;
}

void OptimizerParamGroup::set_options(std::unique_ptr<OptimizerOptions> options) {
  options_ = std::move(options);
}

Optimizer::Optimizer(const std::vector<OptimizerParamGroup>& param_groups,
                     std::unique_ptr<OptimizerOptions> defaults)
    : defaults_(std::move(defaults)) {
  TORCH_CHECK(defaults_ != nullptr, "Optimizer: the default options must not be null");
  defaults_->check_values();
  for (const OptimizerParamGroup& group : param_groups) add_param_group(group);
}

Optimizer::Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults)
    : Optimizer({OptimizerParamGroup(std::move(parameters))}, std::move(defaults)) {}

Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

void Optimizer::add_param_group(const OptimizerParamGroup& param_group) {
  std::unordered_set<const TensorImpl*> in_other_groups, in_this_group;
  for (const OptimizerParamGroup& group : param_groups_) {
    for (const Tensor& param : group.params()) in_other_groups.insert(param.unsafeGetTensorImpl());
  }
  std::vector<Tensor> params;
  for (const Tensor& param : param_group.params()) {
    TORCH_CHECK(param.defined(), "add_param_group: can't optimize an undefined Tensor");
    TORCH_CHECK(param.is_leaf(), "add_param_group: can't optimize a non-leaf Tensor of sizes ",
                param.sizes(), "; use detach().requires_grad_() to make it a leaf");
    TORCH_CHECK(!in_other_groups.contains(param.unsafeGetTensorImpl()),
                "add_param_group: some parameters appear in more than one parameter group");
    if (in_this_group.insert(param.unsafeGetTensorImpl()).second) params.push_back(param);
  }

  std::unique_ptr<OptimizerOptions> options =
      param_group.has_options() ? param_group.options().clone() : defaults_->clone();
  options->inherit_from(*defaults_);
  options->check_values();
  param_groups_.emplace_back(std::move(params), std::move(options));
}

void Optimizer::add_parameters(const std::vector<Tensor>& parameters) {
  add_param_group(parameters);
  if (param_groups_.size() == 1) return;
  const std::vector<Tensor>& checked = param_groups_.back().params();
  std::vector<Tensor>& first = param_groups_.front().params();
  first.insert(first.end(), checked.begin(), checked.end());
  param_groups_.pop_back();
}

void Optimizer::zero_grad(bool set_to_none) {
  for (OptimizerParamGroup& group : param_groups_) {
    for (Tensor& param : group.params()) {
      if (!param.grad().defined()) continue;
      Tensor& grad = param.mutable_grad();
      if (set_to_none) {
        grad.reset();
        continue;
      }
      // A gradient made with create_graph has a history, which must not outlive its values.
      if (grad.requires_grad()) grad = grad.detach();
      grad.zero_();
    }
  }
}

Optimizer::StateMap& Optimizer::state() {
  return const_cast<StateMap&>(std::as_const(*this).state());
}

const Optimizer::StateMap& Optimizer::state() const {
  if (skipping_) skipping_->settle(state_);
  return state_;
}

size_t Optimizer::size() const noexcept {
  size_t count = 0;
  for (const OptimizerParamGroup& group : param_groups_) count += group.params().size();
  return count;
}

void Optimizer::save(torch::serialize::OutputArchive& archive) const {
  detail::save_optimizer(archive, *this);
}

void Optimizer::load(torch::serialize::InputArchive& archive) {
  detail::load_optimizer(archive, *this, [this] { return new_state(); });
}

std::unique_ptr<OptimizerParamState> Optimizer::new_state() const {
  TORCH_CHECK_NOT_IMPLEMENTED(
      false, "Optimizer: to load its state, your subclass must override new_state() or load()");
}

}  // namespace torch::optim
