#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "taper/distributed/process_group.h"

namespace c10d {
namespace detail::mpi {
class Channel;
}  // namespace detail::mpi

inline constexpr const char* MPI_BACKEND_NAME = "mpi";

/// A group for CPU tensors, among the processes that `mpirun` has started. A program that is run
/// without it is a job of one.
class ProcessGroupMPI final : public ProcessGroup {
 public:
  /// Makes a group of the job's `ranks`, numbered in that order, or of all if there are none. All
  /// ranks call it, and those that are left out get null. It starts MPI if the program has not,
  /// and then also finalizes it at exit.
  static Handle<ProcessGroupMPI> createProcessGroupMPI(
      const std::vector<int>& ranks = {},
      std::chrono::milliseconds timeout = kProcessGroupDefaultTimeout);

  ~ProcessGroupMPI() override;

  std::string getBackendName() const override { return MPI_BACKEND_NAME; }

 private:
  friend class ProcessGroupNCCL;

  ProcessGroupMPI(detail::mpi::Channel* channel, std::chrono::milliseconds timeout);

  c10::intrusive_ptr<Work> start(detail::Transfer transfer) override;

  detail::mpi::Channel* channel_;
};

}  // namespace c10d
