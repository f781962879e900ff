#include "taper/distributed/process_group_nccl.h"

#include "taper/aten/core/device_guard.h"
#include "taper/distributed/mpi/runtime.h"
#include "taper/distributed/nccl/gpu_link.h"

namespace c10d {

using std::chrono::milliseconds;

Handle<ProcessGroupNCCL> ProcessGroupNCCL::createProcessGroupNCCL(at::Device device,
                                                                  const std::vector<int>& ranks,
                                                                  milliseconds timeout) {
  TORCH_CHECK_VALUE(device.is_cuda(), "ProcessGroupNCCL: expected a CUDA device but got ", device);
  c10::check_device_available(device);
  Handle<ProcessGroupMPI> hosts = ProcessGroupMPI::createProcessGroupMPI(ranks, timeout);
  if (!hosts) return nullptr;
  if (!device.has_index()) {
    const int turn = detail::mpi::Runtime::get().local_rank() % c10::available_devices(at::kCUDA);
    device = at::Device(at::kCUDA, static_cast<at::DeviceIndex>(turn));
  }
  return c10::intrusive_ptr<ProcessGroupNCCL>::reclaim(
      new ProcessGroupNCCL(std::move(hosts), device, timeout));
}

ProcessGroupNCCL::ProcessGroupNCCL(Handle<ProcessGroupMPI> hosts, at::Device device,
                                   milliseconds timeout)
    : ProcessGroup(hosts->getRank(), hosts->getSize(), device, timeout),
      hosts_(std::move(hosts)),
      gpus_(detail::connect_gpus(*hosts_, device, timeout)) {}

ProcessGroupNCCL::~ProcessGroupNCCL() = default;

c10::intrusive_ptr<Work> ProcessGroupNCCL::start(detail::Transfer transfer) {
  if (transfer.type == OpType::BARRIER) gpus_->synchronize();
  if (transfer.type == OpType::BARRIER || transfer.share().is_cpu()) {
    return hosts_->start(std::move(transfer));
  }
  TORCH_CHECK_NOT_IMPLEMENTED(transfer.reduction < ReduceOp::BAND, transfer.call,
                              ": NCCL has no bitwise reductions");
  TORCH_CHECK_NOT_IMPLEMENTED(transfer.type != OpType::RECVANYSOURCE && transfer.tag == 0,
                              transfer.call, ": NCCL needs the sender's rank, and has only tag 0");
  // NCCL would hang or give garbage if the ranks disagreed, and a kernel cannot throw.
  if (!transfer.is_message()) {
    hosts_->start({.type = OpType::BARRIER, .call = transfer.call, .timeout = transfer.timeout})
        ->wait();
  }
  return gpus_->start(std::move(transfer));
}

}  // namespace c10d
