#include "taper/distributed/data_parallel.h"

#include "taper/distributed/ddp/reducer.h"
#include "taper/distributed/ddp/round.h"

namespace torch::nn::parallel {

using distributed::detail::Reducer;

NoSyncGuard::NoSyncGuard(std::shared_ptr<Reducer> reducer) : reducer_(std::move(reducer)) {
  ++reducer_->pauses;
}

NoSyncGuard::~NoSyncGuard() { --reducer_->pauses; }

Replica::Replica(const std::shared_ptr<Module>& module,
                 c10::intrusive_ptr<c10d::ProcessGroup> group,
                 const DistributedDataParallelOptions& options)
    : Module("torch::nn::parallel::DistributedDataParallel") {
  TORCH_CHECK_VALUE(module && group, "DistributedDataParallel: the ",
                    module ? "process group" : "module", " is null");
  TORCH_CHECK_VALUE(options.bucket_cap_mb() > 0, "DistributedDataParallel: bucket_cap_mb is ",
                    options.bucket_cap_mb(), " but must be positive");
  register_module("module", module);
  reducer_ = std::make_shared<Reducer>(module, std::move(group), options);
  distributed::detail::enlist(reducer_);
}

void Replica::broadcast_state() { reducer_->broadcast_state(); }

void Replica::save(serialize::OutputArchive& archive) const { reducer_->module().save(archive); }
void Replica::load(serialize::InputArchive& archive) { reducer_->module().load(archive); }

void Replica::mark(Tensor& output) const { distributed::detail::mark_output(output, reducer_); }

}  // namespace torch::nn::parallel
