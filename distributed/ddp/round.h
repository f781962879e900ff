// Finds the reducers that a backward pass reaches, and takes them through it.
#pragma once

#include <memory>

#include "taper/distributed/ddp/reducer.h"

namespace torch::distributed::detail {

/// Looks for `reducer` in every pass, for as long as it lives.
void enlist(const std::shared_ptr<Reducer>& reducer);

/// Makes a pass through `output` count as reaching `reducer`. It may replace a leaf by a copy.
void mark_output(Tensor& output, const std::shared_ptr<Reducer>& reducer);

}  // namespace torch::distributed::detail
