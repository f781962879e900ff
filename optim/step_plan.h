// How the built-in optimizers keep a failed step from changing anything: they check and allocate
// for every parameter before they update the first.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "taper/optim/optimizer.h"
#include "taper/optim/skipping.h"

namespace torch::optim::detail {

/// One tensor of a parameter's state, and whether the group's options call for it.
struct Buffer {
  const char* name;
  Tensor* tensor;
  bool is_used = true;
  double initial_value = 0;
};

/// A parameter that is ready for its update.
template <class Options, class State>
struct Update {
  const Tensor* param;
  const Options* options;
  State* state;  ///< Null if it has none and needs none.
  bool has_new_buffers;
};

/// Calls `closure`, if there is one, with gradients on.
Tensor evaluate(const Optimizer::LossClosure& closure);

/// The layouts that an optimizer takes.
enum class Layouts : uint8_t { kStrided, kSparseGradients, kAnyGradients, kAnyParameters };

/// Checks that `param` can be updated from its gradient.
void check_parameter(const char* optimizer, const Tensor& param, Layouts layouts);

/// The dtype of the buffers that are made for `param`.
ScalarType state_type(const Tensor& param);

/// Makes a buffer for `param`.
Tensor new_buffer(const Tensor& param, double initial_value);

/// Checks that `buffer` can be updated along with `param`.
void check_buffer(const char* optimizer, const Buffer& buffer, const Tensor& param);

/// Checks that no parameter has been listed twice since its group was added.
void check_distinct(const char* optimizer, const std::vector<OptimizerParamGroup>& groups);

/// Casts options or state to the type that `optimizer` uses, or throws.
template <class Derived, class Base>
Derived& downcast(const char* optimizer, const char* what, Base& base) {
  auto* derived = dynamic_cast<Derived*>(&base);
  TORCH_CHECK(derived != nullptr, optimizer, ": got the ", what, " of another kind of optimizer");
  return *derived;
}

/// Makes the buffers that are missing: all of them, or none if memory runs out.
template <class Options, class State, class ListBuffers>
void add_buffers(std::vector<Update<Options, State>>& updates, Optimizer::StateMap& states,
                 const ListBuffers& list_buffers) {
  std::vector<std::pair<Update<Options, State>*, State>> completed;
  for (Update<Options, State>& update : updates) {
    if (!update.has_new_buffers) continue;
    State state = update.state != nullptr ? *update.state : State();
    for (const Buffer& buffer : list_buffers(*update.options, state)) {
      if (!buffer.is_used || buffer.tensor->defined()) continue;
      *buffer.tensor = new_buffer(*update.param, buffer.initial_value);
    }
    completed.emplace_back(&update, std::move(state));
  }
  for (auto& [update, state] : completed) {
    if (update->state == nullptr) {
      auto created = std::make_unique<State>();
      update->state = created.get();
      states[update->param->unsafeGetTensorImpl()] = std::move(created);
    }
    *update->state = std::move(state);
  }
}

/// Whether a step that a `GradScaler` has made conditional goes ahead.
template <class Options, class State>
bool goes_ahead(Skipping& skipping, const Optimizer::StateMap& states,
                const std::vector<Update<Options, State>>& updates) {
  std::vector<const Tensor*> params;
  bool has_new_buffers = false;
  for (const Update<Options, State>& update : updates) {
    params.push_back(update.param);
    has_new_buffers |= update.has_new_buffers;
  }
  Skipping::CountOf count_of = nullptr;
  if constexpr (requires(State state) { state.step(); }) {
    count_of = [](OptimizerParamState& state) {
      auto* own = dynamic_cast<State*>(&state);
      return own != nullptr ? &own->step() : nullptr;
    };
  }
  return skipping.begin_step(states, params, has_new_buffers, count_of);
}

/// Lists the parameters that have gradients, each checked and with all its buffers, or none if the
/// step is known to be skipped.
/// `list_buffers(options, state)` returns an array of `Buffer`.
template <class Options, class State, class ListBuffers>
std::vector<Update<Options, State>> plan_step(const char* name, Optimizer& optimizer,
                                              const ListBuffers& list_buffers,
                                              Layouts layouts = Layouts::kStrided) {
  check_distinct(name, optimizer.param_groups());
  std::vector<Update<Options, State>> updates;
  updates.reserve(optimizer.size());
  Skipping* const skipping = Skipping::during_step(optimizer);
  Optimizer::StateMap& states = skipping ? Skipping::unsettled_state(optimizer) : optimizer.state();
  State blank;
  for (const OptimizerParamGroup& group : optimizer.param_groups()) {
    const auto& options = downcast<const Options>(name, "options", group.options());
    for (const Tensor& param : group.params()) {
      if (!param.grad().defined()) continue;
      check_parameter(name, param, layouts);
      // Looking a parameter up with [] leaves a null entry behind.
      const auto entry = states.find(param.unsafeGetTensorImpl());
      const bool has_state = entry != states.end() && entry->second != nullptr;
      State* state = has_state ? &downcast<State>(name, "state", *entry->second) : nullptr;
      bool has_new_buffers = false;
      for (const Buffer& buffer : list_buffers(options, has_state ? *state : blank)) {
        if (!buffer.is_used) continue;
        if (buffer.tensor->defined()) {
          check_buffer(name, buffer, param);
        } else {
          has_new_buffers = true;
        }
      }
      updates.push_back({&param, &options, state, has_new_buffers});
    }
  }
  if (skipping && !goes_ahead(*skipping, states, updates)) return {};
  add_buffers(updates, states, list_buffers);
  return updates;
}

/// The operands of one call of an update op. The list for a buffer that is not in use is empty.
template <size_t kBuffers>
struct Batch {
  using Tensors = SmallVector<Tensor, 8>;
  Tensors params, gradients;
  std::array<Tensors, kBuffers> buffers;
};

/// Calls `run(update, batch)` once for all `updates` that have the options, the device and the
/// `stage(update)` of that one, which is nearly always all those of a group.
template <class Options, class State, class ListBuffers, class Stage, class Run>
void in_batches(std::vector<Update<Options, State>>& updates, const ListBuffers& list_buffers,
                const Stage& stage, const Run& run) {
  using Buffers = std::invoke_result_t<ListBuffers, const Options&, State&>;
  const auto key = [&](const Update<Options, State>& update) {
    return std::tuple(update.options, update.param->device(), stage(update));
  };
  for (auto first = updates.begin(); first != updates.end();) {
    const auto last = std::partition(
        first + 1, updates.end(), [&](const auto& update) { return key(update) == key(*first); });
    Batch<std::tuple_size_v<Buffers>> batch;
    for (auto update = first; update != last; ++update) {
      batch.params.push_back(*update->param);
      batch.gradients.push_back(update->param->grad());
      if (update->state == nullptr) continue;
      const Buffers buffers = list_buffers(*update->options, *update->state);
      for (size_t k = 0; k < buffers.size(); ++k) {
        if (buffers[k].is_used) batch.buffers[k].push_back(*buffers[k].tensor);
      }
    }
    run(*first, batch);
    first = last;
  }
}

}  // namespace torch::optim::detail
