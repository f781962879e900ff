#include "taper/aten/cuda/cudnn/plan.h"

#include <utility>

#include "taper/aten/cuda/arguments.h"

namespace at::cuda::cudnn {

std::vector<Descriptor> proposals(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_MODE, mode);
  if (!is_supported(heuristic.finalize(), "looking for engines")) return {};
  return heuristic.get(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                       heuristic.count(CUDNN_ATTR_ENGINEHEUR_RESULTS));
}

Plan::Plan(cudnnHandle_t handle, Descriptor configuration)
    : handle_(handle), configuration_(std::move(configuration)) {}

std::optional<Plan> Plan::make(cudnnHandle_t handle, Descriptor configuration) {
  Plan made(handle, std::move(configuration));
  made.plan_.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle);
  made.plan_.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, made.configuration_);
  if (made.plan_.finalize() != CUDNN_STATUS_SUCCESS) return std::nullopt;
  made.workspace_bytes_ =
      made.plan_.get<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 1).at(0);
  return made;
}

bool Plan::run(std::span<const int64_t> ids, std::span<void* const> data) const {
  // It may be larger than the tensors, so it goes back to the allocator before the op ends.
  TensorBase workspace;
  if (workspace_bytes_ > 0) workspace = temporary(Spec({workspace_bytes_}, kByte));
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids);
  pack.set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, data);
  pack.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, data_of(workspace));
  check_status(pack.finalize(), "passing the tensors");
  return is_supported(api().cudnnBackendExecute(handle_, plan_.handle(), pack.handle()),
                      "starting a plan");
}

Session::Session()
    : device_(OpScope::current().device().index()),
      lock_(for_device<std::mutex>()),
      handle_(for_device<cudnnHandle_t>()) {
  if (!handle_) {
    cudnnHandle_t made = nullptr;
    check_status(api().cudnnCreate(&made), "starting");
    handle_ = made;
  }
  check_status(api().cudnnSetStream(handle_, OpScope::current().stream()), "setting a stream");
}

}  // namespace at::cuda::cudnn
