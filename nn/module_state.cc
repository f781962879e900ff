// Saving and loading a module's tensors.
#include <absl/cleanup/cleanup.h>

#include "taper/nn/module.h"
#include "taper/serialize/key_table.h"

namespace torch {
namespace {

using serialize::InputArchive;
using serialize::OutputArchive;
using StateDict = OrderedDict<std::string, Tensor>;

StateDict tensors_in(const IValue& value) {
  StateDict state;
  serialize::detail::for_each_leaf(value, [&](const std::string& path, const IValue& leaf) {
    if (leaf.isTensor()) state.insert(path, leaf.toTensor());
  });
  return state;
}

// A tied weight may yet come under another name, so only the outermost module misses keys.
void load_tree(const InputArchive& archive, function_ref<void()> steps) {
  thread_local int depth = 0;
  ++depth;
  const absl::Cleanup leave = [] { --depth; };
  archive.transact([&] {
    steps();
    if (depth == 1) archive.check_missing();
  });
}

}  // namespace

OutputArchive& operator<<(OutputArchive& archive, const StateDict& state) {
  for (const auto& item : state) archive.write(item.key(), item.value());
  return archive;
}

InputArchive& operator>>(InputArchive& archive, StateDict& state) {
  state = tensors_in(archive.value());
  return archive;
}

namespace nn {

void Module::save(OutputArchive& archive) const {
  for (const TensorDict* tensors : {&parameters_, &buffers_}) {
    for (const auto& item : *tensors) {
      if (item->defined()) archive.write(item.key(), item->detach(), tensors == &buffers_);
    }
  }
  for (const auto& child : links_.children()) {
    if (!child.value()->is_serializable()) continue;
    OutputArchive nested;
    child.value()->save(nested);
    archive.write_flat(child.key(), nested);
  }
}

void Module::load(InputArchive& archive) {
  load_tree(archive, [&] {
    for (const TensorDict* tensors : {&parameters_, &buffers_}) {
      for (const auto& item : *tensors) {
        if (item->defined()) archive.restore(item.key(), item.value());
      }
    }
    for (const auto& child : links_.children()) {
      if (!child.value()->is_serializable()) continue;
      InputArchive nested = archive.child(child.key());
      child.value()->load(nested);
    }
  });
}

StateDict Module::state_dict() const {
  OutputArchive archive;
  save(archive);
  return tensors_in(archive.value());
}

serialize::IncompatibleKeys Module::load_state_dict(const StateDict& state, bool strict,
                                                    bool assign) {
  return load_state_dict(serialize::detail::to_value(state), strict, assign);
}

serialize::IncompatibleKeys Module::load_state_dict(const IValue& state, bool strict, bool assign) {
  using serialize::Refuse;
  TORCH_CHECK_TYPE(state.isGenericDict() || state.isObject(),
                   "load_state_dict: expected a dict but got ", state.tagKind());
  InputArchive archive(state, "load_state_dict");
  if (assign) archive.set_transfer(serialize::Transfer::kAssign);
  return archive.transact([&] { archive >> *this; },
                          strict ? Refuse::kMissingAndUnexpected : Refuse::kNothing);
}

OutputArchive& operator<<(OutputArchive& archive, const Module& module) {
  module.save(archive);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, Module& module) {
  load_tree(archive, [&] { module.load(archive); });
  return archive;
}

}  // namespace nn
}  // namespace torch
