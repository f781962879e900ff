#pragma once

#include <chrono>

#include "taper/distributed/process_group.h"

namespace torch::distributed {

/// Joins the job that `mpirun` has started, and returns the group of all its ranks: MPI's for the
/// CPU, and NCCL's for CUDA. Without `mpirun` the job has one rank.
///
/// The ranks on a machine take its GPUs in turn, and each makes its own the current one. They also
/// share its cores, unless OMP_NUM_THREADS or a later `set_num_threads` says otherwise.
c10d::Handle<c10d::ProcessGroup> init_process_group(
    Device device = kCPU, std::chrono::milliseconds timeout = kProcessGroupDefaultTimeout);

}  // namespace torch::distributed
