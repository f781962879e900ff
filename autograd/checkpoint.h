#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "taper/autograd/tensor_function.h"

namespace torch::autograd {
namespace detail {

variable_list checkpoint(ListFunction f, const variable_list& inputs);

}  // namespace detail

/// Returns `f(inputs...)`, a tensor or a list, without keeping what its ops save for backward.
/// Backward runs `f` again, with the same random draws, and throws if those have changed.
///
/// The inputs are tensors, or one list of them. `f` is kept until the graph is freed, and whatever
/// it captures by reference must live until the last backward.
template <class F, class... Inputs>
auto checkpoint(F f, const Inputs&... inputs) {
  using Out = std::decay_t<decltype(f(inputs...))>;
  constexpr bool kTakesList = std::is_same_v<void(Inputs...), void(variable_list)>;
  const auto on_lists = [f = std::make_shared<F>(std::move(f))](const variable_list& list) {
    if constexpr (kTakesList) {
      return detail::to_list((*f)(list));
    } else {
      return detail::to_list(detail::call_spread(*f, list, std::index_sequence_for<Inputs...>()));
    }
  };
  return detail::from_list<Out>(detail::checkpoint(on_lists, variable_list{inputs...}));
}

}  // namespace torch::autograd
