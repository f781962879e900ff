// Takes the place of communicator.cc in a build without nccl.h.
#include "taper/distributed/nccl/gpu_link.h"

namespace c10d::detail {

std::unique_ptr<GpuLink> connect_gpus(ProcessGroup& /*hosts*/, at::Device /*device*/,
                                      std::chrono::milliseconds /*timeout*/) {
  throw c10::NotImplementedError(
      "ProcessGroupNCCL: Taper was built without NCCL; build it with nccl.h in the CUDA toolkit");
}

}  // namespace c10d::detail
