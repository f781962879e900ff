// What an optimizer of the user's own calls in its `save` and `load`.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {
namespace detail {

using MakeState = function_ref<std::unique_ptr<OptimizerParamState>()>;

/// Writes the layout of Python's `state_dict`.
void save_optimizer(torch::serialize::OutputArchive& archive, const Optimizer& optimizer);
/// Reads that layout or LibTorch's.
void load_optimizer(const torch::serialize::InputArchive& archive, Optimizer& optimizer,
                    MakeState make_state);

template <class T>
IValue option_value(const T& value) {
  return value;
}
template <class T>
IValue option_value(const std::deque<T>& values) {
  return std::vector<T>(values.begin(), values.end());
}

}  // namespace detail

/// Saves or loads an optimizer whose state and options override `serialize`.
template <class State, class Options>
void serialize(torch::serialize::OutputArchive& archive, const Optimizer& optimizer) {
  detail::save_optimizer(archive, optimizer);
}
template <class State, class Options>
void serialize(torch::serialize::InputArchive& archive, Optimizer& optimizer) {
  detail::load_optimizer(archive, optimizer, [] { return std::make_unique<State>(); });
}

/// Saves or loads a number, or a sequence of numbers or tensors.
template <class T>
void serialize(torch::serialize::OutputArchive& archive, const std::string& key, const T& value) {
  archive.write(key, detail::option_value(value));
}
template <class T>
void serialize(torch::serialize::InputArchive& archive, const std::string& key, T& value) {
  value = archive.get<T>(key);
}

}  // namespace torch::optim

// LibTorch's shorthand for those calls, within a method whose argument is named `archive`.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define _TORCH_OPTIM_SERIALIZE(name) ::torch::optim::serialize(archive, #name, self.name)
#define _TORCH_OPTIM_SERIALIZE_WITH_TEMPLATE_ARG(Name) \
  ::torch::optim::serialize<Name##ParamState, Name##Options>(archive, self)
#define _TORCH_OPTIM_SERIALIZE_TORCH_ARG(name)         \
  {                                                    \
    ::torch::optim::serialize(archive, #name, name()); \
  }
#define _TORCH_OPTIM_DESERIALIZE_TORCH_ARG(T, name)           \
  {                                                           \
    if (archive.contains(#name)) name(archive.get<T>(#name)); \
  }
// NOLINTEND(bugprone-reserved-identifier)
