#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "taper/distributed/process_group_mpi.h"

namespace c10d {
namespace detail {
class GpuLink;
}  // namespace detail

inline constexpr const char* NCCL_BACKEND_NAME = "nccl";

/// A group with one GPU for each rank. CUDA tensors go through NCCL on a stream of the group's own,
/// and CPU tensors through MPI, over which the ranks also find each other.
///
/// A collective on CUDA tensors returns once all ranks have called it, without waiting for a GPU.
/// If it then fails or times out on the GPU, the job ends.
class ProcessGroupNCCL final : public ProcessGroup {
 public:
  /// As `createProcessGroupMPI`. Given no index, the ranks on a machine take its GPUs in turn.
  static Handle<ProcessGroupNCCL> createProcessGroupNCCL(
      at::Device device = at::kCUDA, const std::vector<int>& ranks = {},
      std::chrono::milliseconds timeout = kProcessGroupDefaultTimeout);

  ~ProcessGroupNCCL() override;

  std::string getBackendName() const override { return NCCL_BACKEND_NAME; }

 private:
  ProcessGroupNCCL(Handle<ProcessGroupMPI> hosts, at::Device device,
                   std::chrono::milliseconds timeout);

  c10::intrusive_ptr<Work> start(detail::Transfer transfer) override;

  Handle<ProcessGroupMPI> hosts_;
  std::unique_ptr<detail::GpuLink> gpus_;
};

}  // namespace c10d
