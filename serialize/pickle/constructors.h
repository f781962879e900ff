// The only calls that a pickle may ask for. Each is a function of ours that makes plain data.
#pragma once

#include <string_view>

#include "taper/aten/ops/ivalue.h"
#include "taper/serialize/io/limits.h"

namespace torch::serialize::detail {

/// A call's operands, already made into values. A storage is a vector of its elements, a dtype is
/// an Int, and any other class or function is its name.
struct Call {
  c10::impl::GenericList arguments;
  /// What the pickle adds to the result: elements, or keys and values in turn.
  c10::impl::GenericList items;
  IValue state;
  Budget& budget;
};

using Constructor = IValue (*)(const Call& call);

/// What stands in for a Python function or class, such as "collections.OrderedDict", or null.
Constructor find_constructor(std::string_view name);

/// The parts of `find_constructor`, by the module that they stand in for.
Constructor find_torch_constructor(std::string_view name);
Constructor find_numpy_constructor(std::string_view name);

/// The elements of a list or a tuple.
c10::impl::GenericList elements(const IValue& sequence);

/// The integers in a list or a tuple.
DimVector integers(const IValue& sequence);

/// Adds keys and values, which come in turn.
void add_pairs(const c10::impl::GenericDict& dict, const c10::impl::GenericList& items);

}  // namespace torch::serialize::detail
