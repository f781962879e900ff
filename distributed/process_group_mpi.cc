#include "taper/distributed/process_group_mpi.h"

#include "taper/distributed/mpi/runtime.h"

namespace c10d {

using detail::mpi::Channel;
using detail::mpi::Runtime;

Handle<ProcessGroupMPI> ProcessGroupMPI::createProcessGroupMPI(const std::vector<int>& ranks,
                                                               std::chrono::milliseconds timeout) {
  Channel* const channel = Runtime::start(timeout).open(ranks, timeout);
  if (!channel) return nullptr;
  return c10::intrusive_ptr<ProcessGroupMPI>::reclaim(new ProcessGroupMPI(channel, timeout));
}

ProcessGroupMPI::ProcessGroupMPI(Channel* channel, std::chrono::milliseconds timeout)
    : ProcessGroup(channel->rank(), channel->size(), at::kCPU, timeout), channel_(channel) {}

ProcessGroupMPI::~ProcessGroupMPI() { Runtime::get().leave(channel_); }

c10::intrusive_ptr<Work> ProcessGroupMPI::start(detail::Transfer transfer) {
  return Runtime::get().submit(channel_, std::move(transfer));
}

}  // namespace c10d
