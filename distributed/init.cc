#include "taper/distributed/init.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "taper/aten/core/device_guard.h"
#include "taper/aten/core/parallel.h"
#include "taper/distributed/mpi/runtime.h"
#include "taper/distributed/process_group_nccl.h"

namespace torch::distributed {
namespace {

// A rank starts with a thread for each core that it may use, and ranks are often bound to the same.
void share_cores(int ranks) {
  if (std::getenv("OMP_NUM_THREADS")) return;
  const int share = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / ranks;
  set_num_threads(std::clamp(share, 1, get_num_threads()));
}

}  // namespace

c10d::Handle<c10d::ProcessGroup> init_process_group(Device device,
                                                    std::chrono::milliseconds timeout) {
  TORCH_CHECK_VALUE(device.is_cpu() || device.is_cuda(),
                    "init_process_group: expected the CPU or a CUDA device but got ", device);
  c10d::Handle<c10d::ProcessGroup> group;
  if (device.is_cpu()) {
    group = c10d::ProcessGroupMPI::createProcessGroupMPI({}, timeout);
  } else {
    group = c10d::ProcessGroupNCCL::createProcessGroupNCCL(device, {}, timeout);
    device_runtime(kCUDA)->set_device(group->device().index());
  }
  share_cores(c10d::detail::mpi::Runtime::get().local_size());
  return group;
}

}  // namespace torch::distributed
