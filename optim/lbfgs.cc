#include "taper/optim/lbfgs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/overlap.h"
#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/operators.h"
#include "taper/optim/fields.h"
#include "taper/optim/line_search.h"
#include "taper/optim/step_plan.h"

namespace torch::optim {
namespace {

// A move along which the slope grows by less would make the inverse Hessian indefinite or huge.
constexpr double kLeastCurvature = 1e-10;

Tensor as_real(const Tensor& tensor) {
  return tensor.is_complex() ? at::view_as_real(tensor) : tensor;
}

double largest_magnitude(const Tensor& vector) {
  return vector.numel() == 0 ? 0 : vector.abs().max().item<double>();
}

int64_t most_evaluations(const LBFGSOptions& options) {
  const int64_t iterations = options.max_iter();
  const int64_t headroom = std::numeric_limits<int64_t>::max() - iterations;
  return options.max_eval().value_or(iterations + std::min(iterations / 4, headroom));
}

OptimizerParamGroup& only_group(Optimizer& optimizer) {
  TORCH_CHECK(optimizer.param_groups().size() == 1,
              "LBFGS doesn't support per-parameter options (parameter groups), but got ",
              optimizer.param_groups().size(), " groups; put all the parameters in one");
  return optimizer.param_groups()[0];
}

struct Evaluation {
  double loss;
  Tensor gradient;
};

// The loss as a function of one real vector, which holds all the parameters.
class Objective {
 public:
  Objective(const std::vector<Tensor>& params, const Optimizer::LossClosure& closure)
      : params_(params), closure_(closure) {
    TORCH_CHECK(closure, "LBFGS requires a closure function, which recomputes the loss and its ",
                "gradients; pass one to step");
    TORCH_CHECK(!params.empty(), "LBFGS: there are no parameters to optimize");
    for (const Tensor& param : params) {
      TORCH_CHECK(param.is_floating_point() || param.is_complex(),
                  "LBFGS: parameters must have a floating type, but got ", param.scalar_type());
      TORCH_CHECK(!param.is_encoded() && !param.is_conj() && !has_internal_overlap(param),
                  "LBFGS: a parameter of sizes ", param.sizes(),
                  " is not plain memory; clone it, or use to_dense()");
      TORCH_CHECK(param.device() == params[0].device(), "LBFGS: the parameters are on ",
                  params[0].device(), " and ", param.device(), "; move them to one device");
      if (toRealValueType(param.scalar_type()) == kDouble) dtype_ = kDouble;
    }
  }

  int64_t evaluations() const { return evaluations_; }

  Tensor call() {
    ++evaluations_;
    Tensor loss = detail::evaluate(closure_);
    TORCH_CHECK(loss.defined() && loss.numel() == 1,
                "LBFGS: the closure must return the loss, as a tensor of one element");
    return loss;
  }

  Tensor gradient() const {
    return flatten([](const Tensor& param) {
      if (!param.grad().defined()) return at::zeros_like(param);
      detail::check_parameter("LBFGS", param, detail::Layouts::kAnyGradients);
      return param.grad().is_encoded() ? param.grad().to_dense() : param.grad().resolve_conj();
    });
  }

  Evaluation evaluate() { return {call().item<double>(), gradient()}; }

  Tensor position() const {
    return flatten([](const Tensor& param) { return param; });
  }

  void move_to(const Tensor& position) {
    distribute(position, [](const Tensor& param, const Tensor& piece) { param.copy_(piece); });
  }

  void move_by(double step, const Tensor& direction) {
    distribute(direction,
               [&](const Tensor& param, const Tensor& piece) { param.add_(piece, step); });
  }

 private:
  Tensor flatten(function_ref<Tensor(const Tensor& param)> piece_of) const {
    std::vector<Tensor> pieces;
    pieces.reserve(params_.size());
    for (const Tensor& param : params_) {
      pieces.push_back(as_real(piece_of(param)).flatten().to(dtype_));
    }
    return at::cat(pieces);
  }

  void distribute(const Tensor& vector, function_ref<void(const Tensor&, const Tensor&)> write) {
    int64_t offset = 0;
    for (const Tensor& param : params_) {
      const Tensor values = as_real(param);
      write(values, vector.narrow(0, offset, values.numel()).view(values.sizes()));
      offset += values.numel();
    }
  }

  std::vector<Tensor> params_;
  const Optimizer::LossClosure& closure_;
  ScalarType dtype_ = kFloat;  // Never a half type, in which the dot products underflow.
  int64_t evaluations_ = 0;
};

void check_state(const LBFGSParamState& state, const Tensor& gradient) {
  if (state.n_iter() == 0) return;
  const auto fits = [&](const Tensor& vector) {
    return vector.defined() && vector.sizes() == gradient.sizes() &&
           vector.scalar_type() == gradient.scalar_type() && vector.device() == gradient.device();
  };
  TORCH_CHECK(fits(state.d()) && fits(state.prev_flat_grad()) && state.H_diag().defined(),
              "LBFGS: the state does not fit the parameters, which together are ",
              gradient.toString(), gradient.sizes(), " on ", gradient.device(),
              "; erase it from state()");
  const size_t moves = state.old_stps().size();
  TORCH_CHECK(state.old_dirs().size() == moves && state.ro().size() == moves,
              "LBFGS: old_dirs, old_stps and ro have ", state.old_dirs().size(), ", ", moves,
              " and ", state.ro().size(), " entries but must have equally many");
}

// Adds the last move to the history, now that the gradient at its end is known.
void record_move(LBFGSParamState& state, const Tensor& gradient, int64_t history_size) {
  const Tensor change = gradient - state.prev_flat_grad();
  const Tensor move = state.d() * state.t();
  const Tensor curvature = change.dot(move);
  if (curvature.item<double>() > kLeastCurvature) {
    state.old_dirs().push_back(change);
    state.old_stps().push_back(move);
    state.ro().push_back(curvature.reciprocal());
    state.H_diag(curvature / change.dot(change));
  }
  for (std::deque<Tensor>* history : {&state.old_dirs(), &state.old_stps(), &state.ro()}) {
    while (std::ssize(*history) > history_size) history->pop_front();
  }
}

// The two-loop recursion. Its weights stay in tensors, so it never waits for a GPU.
Tensor newton_direction(LBFGSParamState& state, const Tensor& gradient) {
  const std::deque<Tensor>& changes = state.old_dirs();
  const std::deque<Tensor>& moves = state.old_stps();
  std::vector<Tensor>& weights = state.al().emplace(moves.size());
  Tensor direction = -gradient;
  for (size_t i = moves.size(); i-- > 0;) {
    weights[i] = moves[i].dot(direction) * state.ro()[i];
    direction.addcmul_(changes[i], weights[i], -1);
  }
  direction.mul_(state.H_diag());
  for (size_t i = 0; i < moves.size(); ++i) {
    direction.addcmul_(moves[i], weights[i] - changes[i].dot(direction) * state.ro()[i]);
  }
  return direction;
}

// Sets the direction `d` and the length `t` of the move from `here`.
void plan_move(LBFGSParamState& state, const Evaluation& here, const LBFGSOptions& options) {
  if (state.n_iter()++ == 0) {
    // Nothing is known of the scale of the loss yet, so the first move is a short one downhill.
    state.old_dirs({}).old_stps({}).ro({}).H_diag(at::ones({}, here.gradient.options()));
    state.d(-here.gradient);
    state.t(options.lr() * std::min(1.0, 1 / here.gradient.abs().sum().item<double>()));
  } else {
    record_move(state, here.gradient, options.history_size());
    state.d(newton_direction(state, here.gradient));
    state.t(options.lr());
  }
  state.prev_loss(here.loss).prev_flat_grad(here.gradient);
}

// Makes the planned move, with the length that the line search finds.
Evaluation search(Objective& objective, LBFGSParamState& state, double slope, double reach) {
  const Tensor start = objective.position();
  const auto probe = [&](double step) {
    objective.move_by(step, state.d());
    const auto [loss, gradient] = objective.evaluate();
    objective.move_to(start);
    return detail::Probe{step, loss, gradient.dot(state.d()).item<double>(), gradient};
  };
  const detail::Probe origin{0, state.prev_loss(), slope, state.prev_flat_grad()};
  const detail::Probe found = detail::strong_wolfe(probe, origin, state.t(), reach);
  state.t(found.step);
  objective.move_by(found.step, state.d());
  return {found.loss, found.gradient};
}

void minimize(Objective& objective, LBFGSParamState& state, Evaluation here,
              const LBFGSOptions& options) {
  const double tolerance = options.tolerance_change();
  for (int64_t left = options.max_iter(); left > 0; --left) {
    if (largest_magnitude(here.gradient) <= options.tolerance_grad()) return;
    plan_move(state, here, options);
    const auto slope = here.gradient.dot(state.d()).item<double>();
    if (slope > -tolerance) return;

    const double reach = largest_magnitude(state.d());
    if (options.line_search_fn()) {
      here = search(objective, state, slope, reach);
    } else {
      objective.move_by(state.t(), state.d());
      // The next step begins by evaluating this point.
      if (left == 1) return;
      here = objective.evaluate();
    }
    const bool has_stalled =
        reach * state.t() <= tolerance || std::abs(here.loss - state.prev_loss()) < tolerance;
    if (has_stalled || objective.evaluations() >= most_evaluations(options)) return;
  }
}

// Looking a parameter up with [] leaves a null entry behind.
LBFGSParamState* find_state(Optimizer::StateMap& states, void* key) {
  const auto entry = states.find(key);
  if (entry == states.end() || entry->second == nullptr) return nullptr;
  return &detail::downcast<LBFGSParamState>("LBFGS", "state", *entry->second);
}

}  // namespace

void LBFGSOptions::inherit_from(const OptimizerOptions& defaults) {
  const auto& other = detail::downcast<const LBFGSOptions>("LBFGSOptions", "defaults", defaults);
  lr_.inherit(other.lr_);
  max_iter_.inherit(other.max_iter_);
  max_eval_.inherit(other.max_eval_);
  tolerance_grad_.inherit(other.tolerance_grad_);
  tolerance_change_.inherit(other.tolerance_change_);
  history_size_.inherit(other.history_size_);
  line_search_fn_.inherit(other.line_search_fn_);
}

void LBFGSOptions::check_values() const {
  TORCH_CHECK(lr() >= 0, "LBFGS: Invalid learning rate: ", lr());
  TORCH_CHECK(max_iter() >= 0 && max_eval().value_or(0) >= 0, "LBFGS: max_iter is ", max_iter(),
              " and max_eval is ", max_eval(), ", but neither may be negative");
  TORCH_CHECK(history_size() > 0, "LBFGS: history_size is ", history_size(),
              " but must be at least 1");
  TORCH_CHECK(!line_search_fn() || line_search_fn() == "strong_wolfe", "LBFGS: line_search_fn is '",
              *line_search_fn(), "' but only 'strong_wolfe' is supported");
}

void LBFGSOptions::list_fields(detail::Fields& fields) {
  fields("lr", lr_);
  fields("max_iter", max_iter_);
  fields("max_eval", max_eval_);
  fields("tolerance_grad", tolerance_grad_);
  fields("tolerance_change", tolerance_change_);
  fields("history_size", history_size_);
  fields("line_search_fn", line_search_fn_);
}

bool operator==(const LBFGSOptions& a, const LBFGSOptions& b) {
  return a.lr() == b.lr() && a.max_iter() == b.max_iter() && a.max_eval() == b.max_eval() &&
         a.tolerance_grad() == b.tolerance_grad() && a.tolerance_change() == b.tolerance_change() &&
         a.history_size() == b.history_size() && a.line_search_fn() == b.line_search_fn();
}

void LBFGSParamState::list_fields(detail::Fields& fields) {
  fields("func_evals", func_evals_);
  fields("n_iter", n_iter_);
  fields.optional("t", t_);
  fields.optional("prev_loss", prev_loss_);
  fields.flat("d", d_);
  fields.flat("prev_flat_grad", prev_flat_grad_);
  fields.flat("H_diag", H_diag_);
  fields.flat("old_dirs", old_dirs_);
  fields.flat("old_stps", old_stps_);
  fields.flat("ro", ro_);
  // Each iteration computes `al` anew.
}

LBFGS::LBFGS(const std::vector<OptimizerParamGroup>& param_groups, const LBFGSOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {
  for (OptimizerOptions* base : {&only_group(*this).options(), defaults_.get()}) {
    auto& options = static_cast<LBFGSOptions&>(*base);
    options.max_eval(most_evaluations(options));
  }
}

LBFGS::LBFGS(std::vector<Tensor> params, const LBFGSOptions& defaults)
    : LBFGS({OptimizerParamGroup(std::move(params))}, defaults) {}

std::unique_ptr<OptimizerParamState> LBFGS::new_state() const {
  return std::make_unique<LBFGSParamState>();
}

Tensor LBFGS::step(LossClosure closure) {
  const NoGradGuard no_grad;
  const OptimizerParamGroup& group = only_group(*this);
  const auto options = detail::downcast<const LBFGSOptions>("LBFGS", "options", group.options());
  options.check_values();
  detail::check_distinct("LBFGS", param_groups_);
  Objective objective(group.params(), closure);
  void* key = group.params()[0].unsafeGetTensorImpl();

  Tensor loss = objective.call();
  const Evaluation here{loss.item<double>(), objective.gradient()};
  // No tensor of the state is written in place, so a failure leaves the original intact.
  const LBFGSParamState* original = find_state(state_, key);
  LBFGSParamState state = original != nullptr ? *original : LBFGSParamState();
  check_state(state, here.gradient);
  const Tensor start = objective.position();
  try {
    minimize(objective, state, here, options);
  } catch (...) {
    objective.move_to(start);
    throw;
  }

  state.func_evals() += objective.evaluations();
  if (find_state(state_, key) == nullptr) state_[key] = std::make_unique<LBFGSParamState>();
  *find_state(state_, key) = std::move(state);
  return loss;
}

}  // namespace torch::optim
