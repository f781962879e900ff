#pragma once

// The vocabulary of the generated dispatch code.

#include <optional>
#include <tuple>
#include <vector>

#include "taper/aten/core/kernel_table.h"
#include "taper/aten/ops/destination.h"
#include "taper/aten/ops/interception.h"
#include "taper/aten/ops/pointwise_call.h"
#include "taper/aten/ops/representation.h"
#include "taper/aten/ops/tracking.h"
#include "taper/aten/ops/views.h"

namespace at {

/// Turns absent arguments into undefined tensors.
const Tensor& or_undefined(const std::optional<Tensor>& tensor);
std::vector<Tensor> or_undefined(const List<std::optional<Tensor>>& tensors);

/// A tensor without dimensions that stands for `number` in a pointwise op with `other`.
Tensor as_operand(const Scalar& number, const Tensor& other);

/// A list of tensors as kernels see it.
using TensorBases = SmallVector<TensorBase, 8>;
TensorBases bases_of(TensorList tensors);

/// Returns the values of a tensor without lazy bits, which takes a copy if it has any.
Tensor resolved(const Tensor& tensor);
std::vector<Tensor> resolved(TensorList tensors);

/// Returns `tensor`, which the op writes to, or throws if it has lazy bits.
const Tensor& unresolvable(const Dispatch& dispatch, const Tensor& tensor);
TensorList unresolvable(const Dispatch& dispatch, TensorList tensors);

/// Applies the `requires_grad` of a factory's options.
inline Tensor with_requires_grad(Tensor result, bool requires_grad) {
  if (requires_grad) result.set_requires_grad(true);
  return result;
}

/// Names the last node of a composite, unless the composite has only passed on an input.
inline Tensor with_node_name(Tensor result, const char* name) {
  if (records(result) && result.use_count() == 1) VariableHooks::get(name).name_node(result, name);
  return result;
}

/// The same for the in-place form. A write to a view is recorded on its base.
inline void name_write(const Tensor& self, const char* name) {
  if (records(self) && !self.impl().base()) VariableHooks::get(name).name_node(self, name);
}

template <class... Tensors>
std::tuple<Tensors...> with_node_name(std::tuple<Tensors...> results, const char* name) {
  return std::apply(
      [&](auto&... each) { return std::tuple(with_node_name(std::move(each), name)...); }, results);
}

template <class... Tensors>
std::tuple<Tensors...> standalone(std::tuple<Tensors...> results) {
  return std::apply([](auto&... each) { return std::tuple(standalone(std::move(each))...); },
                    results);
}

}  // namespace at
