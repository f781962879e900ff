#include "taper/distributed/init.h"

#include <algorithm>
#include <cstdlib>

#include "taper/aten/core/device_guard.h"
#include "taper/aten/core/parallel.h"
#include "taper/distributed/mpi/runtime.h"
#include "taper/distributed/process_group_nccl.h"

namespace torch::distributed {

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
  // A rank starts with a thread for each core that it may use, but others may use those too.
  const int share = c10d::detail::mpi::Runtime::get().cores_per_rank();
  if (!std::getenv("OMP_NUM_THREADS")) set_num_threads(std::clamp(share, 1, get_num_threads()));
  return group;
}

}  // namespace torch::distributed
