#pragma once

#include <chrono>
#include <memory>

#include "taper/distributed/engine/transfer.h"
#include "taper/distributed/process_group.h"

namespace c10d::detail {

/// An NCCL communicator and its stream, behind a face that builds without NCCL's header.
class GpuLink {
 public:
  virtual ~GpuLink() = default;

  /// Queues a transfer of CUDA tensors, behind the work of the current stream.
  virtual c10::intrusive_ptr<Work> start(Transfer transfer) = 0;
  /// Waits for all that have been queued.
  virtual void synchronize() = 0;
};

/// Connects one GPU of each rank of `hosts`.
std::unique_ptr<GpuLink> connect_gpus(ProcessGroup& hosts, at::Device device,
                                      std::chrono::milliseconds timeout);

}  // namespace c10d::detail
