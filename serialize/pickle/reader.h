#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "taper/aten/ops/ivalue.h"
#include "taper/serialize/io/limits.h"

namespace torch::serialize::detail {

/// What a pickle needs from the file around it.
struct PickleContext {
  /// The bytes of a storage, on the CPU. It is asked once for each key.
  std::function<Storage(const std::string& key)> load_storage;
  /// Lists the parameters and buffers of an object's TorchScript class. It may be empty.
  std::function<void(ivalue::Object& object)> describe;
  /// Where tensors go. By default that is where they were saved from, if this machine has it.
  std::optional<Device> device;
  Budget& budget;
};

/// Builds the plain data and tensors that a pickle describes, and refuses anything else.
IValue read_pickle(std::string_view bytes, const PickleContext& context);

}  // namespace torch::serialize::detail
