#include "taper/optim/serialize.h"

#include <utility>
#include <vector>

#include "taper/optim/fields.h"

namespace torch::optim::detail {
namespace {

using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;

// A group of a file: its options, and the keys of its parameters in "state".
struct SavedGroup {
  InputArchive options;
  std::vector<std::string> params;
};

std::vector<SavedGroup> python_groups(const InputArchive& list) {
  std::vector<SavedGroup> groups;
  for (const std::string& key : list.keys()) {
    SavedGroup& group = groups.emplace_back(list.child(key));
    for (const int64_t id : group.options.get<std::vector<int64_t>>("params")) {
      group.params.push_back(std::to_string(id));
    }
  }
  return groups;
}

std::vector<SavedGroup> libtorch_groups(const InputArchive& list) {
  std::vector<SavedGroup> groups;
  for (size_t i = 0; i < list.get<size_t>("param_groups/size"); ++i) {
    const InputArchive saved = list.child(str("param_groups/", i));
    SavedGroup& group = groups.emplace_back(saved.child("options"));
    for (size_t j = 0; j < saved.get<size_t>("params/size"); ++j) {
      group.params.push_back(saved.get<std::string>(str("params/", j)));
    }
  }
  return groups;
}

OptimizerParamGroup with_options(OptimizerParamGroup group, InputArchive& options) {
  group.options().serialize(options);
  group.options().check_values();
  group.initial_lr().reset();
  if (options.contains("initial_lr")) group.initial_lr() = options.get<double>("initial_lr");
  return group;
}

}  // namespace

void save_optimizer(OutputArchive& archive, const Optimizer& optimizer) {
  const c10::impl::GenericDict states;
  const c10::impl::GenericList groups;
  int64_t id = 0;
  for (const OptimizerParamGroup& group : optimizer.param_groups()) {
    std::vector<int64_t> ids;
    for (const Tensor& param : group.params()) {
      ids.push_back(id++);
      const auto entry = optimizer.state().find(param.unsafeGetTensorImpl());
      if (entry == optimizer.state().end() || entry->second == nullptr) continue;
      OutputArchive state;
      entry->second->serialize(state);
      states.insert(ids.back(), state.value());
    }
    OutputArchive options;
    group.options().serialize(options);
    if (group.initial_lr()) options.write("initial_lr", *group.initial_lr());
    options.write("params", ids);
    groups.push_back(options.value());
  }
  archive.write("state", states);
  archive.write("param_groups", groups);
}

void load_optimizer(const InputArchive& archive, Optimizer& optimizer, MakeState make_state) {
  InputArchive list, saved_states;
  archive.read("param_groups", list);
  archive.read("state", saved_states);
  std::vector<SavedGroup> saved =
      archive.contains("pytorch_version") ? libtorch_groups(list) : python_groups(list);
  std::vector<OptimizerParamGroup>& own = optimizer.param_groups();
  if (saved.size() != own.size()) {
    archive.fail("param_groups", str("has a different number of parameter groups: ", saved.size(),
                                     ", and the optimizer has ", own.size()));
  }

  std::vector<OptimizerParamGroup> groups;
  Optimizer::StateMap states;
  for (size_t i = 0; i < own.size(); ++i) {
    const std::vector<Tensor>& params = own[i].params();
    if (saved[i].params.size() != params.size()) {
      archive.fail("param_groups",
                   str("has a parameter group that has a different size: number ", i, " has ",
                       saved[i].params.size(), " parameters, and the optimizer's ", params.size()));
    }
    groups.push_back(with_options(own[i], saved[i].options));
    for (size_t j = 0; j < params.size(); ++j) {
      InputArchive source = saved_states.child(saved[i].params[j]);
      if (source.keys().empty()) continue;
      std::unique_ptr<OptimizerParamState> state = make_state();
      state->serialize(source);
      Fields fitting(source, params[j], params);
      state->list_fields(fitting);
      states[params[j].unsafeGetTensorImpl()] = std::move(state);
    }
  }

  Optimizer::StateMap& own_states = optimizer.state();
  // Nothing below throws. Programs keep references to the options, so those are read again in
  // place.
  for (size_t i = 0; i < own.size(); ++i) {
    own[i].options().serialize(saved[i].options);
    own[i].initial_lr() = groups[i].initial_lr();
  }
  own_states = std::move(states);
}

}  // namespace torch::optim::detail
