#pragma once

#include <string>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/ops/ivalue.h"

namespace torch::serialize::detail {

/// Where a file keeps a strided tensor: the key of a storage, and a tensor whose storage that is.
struct Stored {
  std::string key;
  Tensor tensor;
};

/// Takes each strided tensor, without history or lazy bits, and its path, as in "state.0.exp_avg".
using Store = function_ref<Stored(const std::string& path, const Tensor& tensor)>;

/// Pickles `value` with only what Python's `torch.load(weights_only=True)` accepts.
std::string write_pickle(const IValue& value, Store store);

}  // namespace torch::serialize::detail
