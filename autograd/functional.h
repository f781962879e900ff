#pragma once

// Derivatives of plain functions.
//
// `x` is a tensor or a list of them, such as `{a, b}`. `f` takes what `x` is, or the list's tensors
// one by one, and returns a tensor or a list. Vectors and results have the matching shape.
//
// A result can be differentiated in its turn whenever grad mode is on and something that it depends
// on requires grad, so these functions nest. Under `NoGradGuard` they still work, and keep no
// graph.

#include <utility>
#include <vector>

#include "taper/autograd/tensor_function.h"

namespace torch::autograd {
namespace detail {

using ListPair = std::pair<variable_list, variable_list>;
using Blocks = std::vector<variable_list>;

ListPair jvp(const ListFunction& f, const variable_list& x, const variable_list& v);
ListPair vjp(const ListFunction& f, const variable_list& x, const variable_list& v);
ListPair hvp(const ListFunction& f, const variable_list& x, const variable_list& v);
Blocks jacobian(const ListFunction& f, const variable_list& x);
Blocks jacobian_by_columns(const ListFunction& f, const variable_list& x);
Blocks hessian(const ListFunction& f, const variable_list& x);

template <class First, class Second>
std::pair<First, Second> from_lists(ListPair lists) {
  return {from_list<First>(std::move(lists.first)), from_list<Second>(std::move(lists.second))};
}

template <class Out, class In>
auto from_blocks(Blocks blocks) {
  std::vector<In> rows;
  for (variable_list& row : blocks) rows.push_back(from_list<In>(std::move(row)));
  return from_list<Out>(std::move(rows));
}

template <class T>
using Same = std::common_type_t<T>;

}  // namespace detail

namespace functional {

/// Returns `f(x)` and the Jacobian times `v`, which is shaped like `x`, in one forward pass.
template <class F, class In = variable_list>
auto jvp(F&& f, const In& x, const detail::Same<In>& v) {
  using Out = detail::Output<In, F>;
  return detail::from_lists<Out, Out>(
      detail::jvp(detail::on_lists<In>(f), detail::to_list(x), detail::to_list(v)));
}

/// Returns `f(x)` and `v` times the Jacobian. `v` is shaped like `f(x)`, and may be left out if
/// that is one number.
template <class F, class In = variable_list>
auto vjp(F&& f, const In& x, const detail::Output<In, F>& v = {}) {
  return detail::from_lists<detail::Output<In, F>, In>(
      detail::vjp(detail::on_lists<In>(f), detail::to_list(x), detail::to_list(v)));
}

/// How `jacobian` works.
enum class Strategy : uint8_t {
  /// One call of `f`, and a backward pass for each element of the output.
  kReverseMode,
  /// A call of `f` for each element of the input.
  kForwardMode,
};

/// Returns the derivatives of `f(x)`, with the output's dimensions and then the input's. Lists add
/// a level each, as in `result[output][input]`.
template <class F, class In = variable_list>
auto jacobian(F&& f, const In& x, Strategy strategy = Strategy::kReverseMode) {
  const auto method =
      strategy == Strategy::kReverseMode ? detail::jacobian : detail::jacobian_by_columns;
  return detail::from_blocks<detail::Output<In, F>, In>(
      method(detail::on_lists<In>(f), detail::to_list(x)));
}

/// Returns the second derivatives of an `f` that gives one number: the Jacobian of its gradient.
template <class F, class In = variable_list>
auto hessian(F&& f, const In& x) {
  return detail::from_blocks<In, In>(detail::hessian(detail::on_lists<In>(f), detail::to_list(x)));
}

/// Returns `f(x)`, which is one number, and the Hessian times `v`, without forming the Hessian.
template <class F, class In = variable_list>
auto hvp(F&& f, const In& x, const detail::Same<In>& v) {
  return detail::from_lists<Tensor, In>(
      detail::hvp(detail::on_lists<In>(f), detail::to_list(x), detail::to_list(v)));
}

}  // namespace functional

using functional::hessian;
using functional::hvp;
using functional::jacobian;
using functional::jvp;
using functional::vjp;

}  // namespace torch::autograd
