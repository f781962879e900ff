// What replicas tell each other, apart from buckets of gradients. Each function waits for all
// ranks.
#pragma once

#include <string>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/distributed/process_group.h"

namespace torch::distributed::detail {

/// Throws on every rank, with the first line that differs, unless all give the same lines.
void check_alike(c10d::ProcessGroup& group, const std::vector<std::string>& lines);

/// Copies rank 0's tensors to the other ranks', many at a time.
///
/// A graph that has yet to run backward may have saved one, so those that are equal already are not
/// written. Comparing makes the host wait for a GPU, which it spares for tensor `i` if
/// `is_written(i)`.
void broadcast_all(c10d::ProcessGroup& group, TensorList tensors, const std::string& label,
                   function_ref<bool(size_t)> is_written);

/// The mean of the ranks' sparse gradients of `parameter`, in which an undefined one counts as
/// zero. It has just the entries that some rank has.
Tensor sparse_mean(c10d::ProcessGroup& group, const Tensor& parameter, const std::string& label);

}  // namespace torch::distributed::detail
