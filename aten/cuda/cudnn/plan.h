// From an operation graph to work on the op's stream.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "taper/aten/core/device.h"
#include "taper/aten/cuda/cudnn/api.h"

namespace at::cuda::cudnn {

/// The engine configurations that a heuristic proposes for `graph`, best first.
std::vector<Descriptor> proposals(const Descriptor& graph, cudnnBackendHeurMode_t mode);

class Plan {
 public:
  /// Fails for an engine that cannot be built, which the heuristics do not rule out.
  static std::optional<Plan> make(cudnnHandle_t handle, Descriptor configuration);

  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// Runs on the tensors with these ids and addresses. Returns false if the engine declines after
  /// all. Throws OutOfMemoryError for its workspace.
  bool run(std::span<const int64_t> ids, std::span<void* const> data) const;

 private:
  Plan(cudnnHandle_t handle, Descriptor configuration);

  cudnnHandle_t handle_;
  Descriptor configuration_;
  Descriptor plan_{CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR};
  int64_t workspace_bytes_ = 0;
};

/// An empty plan records that there is none.
template <class Key>
using Plans = std::map<Key, std::optional<Plan>>;

/// The sole use of the handle and the plans of the op's device, since neither may be used by two
/// threads at once. The handle is on the op's stream.
class Session {
 public:
  Session();

  cudnnHandle_t handle() const { return handle_; }

  /// The device's plans for one kind of problem.
  template <class Key>
  Plans<Key>& plans() const {
    // Only a program whose shapes never repeat gets this far.
    constexpr size_t kMaxPlans = 4096;
    Plans<Key>& known = for_device<Plans<Key>>();
    if (known.size() > kMaxPlans) known.clear();
    return known;
  }

 private:
  template <class T>
  T& for_device() const {
    // Never destroyed: the driver may be gone by the time that static destructors run.
    static auto& all = *new std::array<T, std::numeric_limits<DeviceIndex>::max() + 1>();
    return all[device_];
  }

  DeviceIndex device_;
  std::lock_guard<std::mutex> lock_;
  cudnnHandle_t& handle_;
};

}  // namespace at::cuda::cudnn
