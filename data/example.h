#pragma once

#include <utility>

#include "taper/autograd/autograd.h"

namespace torch::data {

namespace example {
/// The target type of an example that has none.
using NoTarget = void;
}  // namespace example

/// An input and what a model should make of it, for one item or for a whole batch.
template <class Data = Tensor, class Target = Tensor>
struct Example {
  using DataType = Data;
  using TargetType = Target;

  Example() = default;
  Example(Data input, Target expected) : data(std::move(input)), target(std::move(expected)) {}

  Data data;
  Target target;
};

/// An input alone. It converts to and from its data.
template <class Data>
struct Example<Data, example::NoTarget> {
  using DataType = Data;
  using TargetType = example::NoTarget;

  Example() = default;
  Example(Data input) : data(std::move(input)) {}

  operator Data&() { return data; }
  operator const Data&() const { return data; }

  Data data;
};

/// A tensor without a target.
using TensorExample = Example<Tensor, example::NoTarget>;

}  // namespace torch::data
