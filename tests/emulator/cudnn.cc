// A stand-in for cuDNN's backend API, for graphs of one convolution or of attention. Its engines
// have the traits of real ones, and those that a caller must pass over are proposed first.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <functional>
#include <limits>
#include <optional>

#include "taper/tests/emulator/cudnn_attention.h"
#include "taper/tests/emulator/cudnn_descriptor.h"
#include "taper/tests/emulator/cudnn_fusion.h"
#include "taper/tests/emulator/state.h"

struct cudnnContext {
  int device;
  cudaStream_t stream = nullptr;
  std::atomic<bool> is_in_use = false;
};

namespace emulator {
namespace {

using enum Convolution::Role;

enum Engine : int64_t {
  kNarrowing,
  kUnbuildable,
  /// Builds, and then declines to run.
  kDeclining,
  /// Wants more workspace than a device has.
  kGreedy,
  kAtomic,
  kTensorCore,
  kPlain,
  kAttention,
};

thread_local std::string last_error;

const Descriptor& engine_of(const Descriptor& plan) {
  return plan.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).child(CUDNN_ATTR_ENGINECFG_ENGINE);
}

Engine index_of(const Descriptor& engine) {
  return engine.value<Engine>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
}

Convolution convolution_of(const Descriptor& graph) {
  return graph.child(CUDNN_ATTR_OPERATIONGRAPH_OPS).as_operation();
}

bool is_fusion(const Descriptor& graph) {
  return is_fusion_step(graph.child(CUDNN_ATTR_OPERATIONGRAPH_OPS));
}

std::vector<Engine> proposals(const Descriptor& heuristic) {
  constexpr int64_t kLongSum = 1 << 14, kLongFilter = 1 << 10;
  const Descriptor& graph = heuristic.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  if (is_fusion(graph)) {
    return is_supported_attention(Fusion(graph)) ? std::vector{kUnbuildable, kAttention}
                                                 : std::vector<Engine>();
  }
  const Convolution c = convolution_of(graph);
  if (heuristic.value<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE) ==
      CUDNN_HEUR_MODE_FALLBACK) {
    return {kPlain};
  }
  if (c.element == Element::kDouble) return {};
  std::vector<Engine> engines = {kNarrowing, kUnbuildable, kDeclining};
  if (c.tensors[kW].sizes[4] >= kLongFilter) engines.push_back(kGreedy);
  if (c.result == kW && c.tensors[kY].extent() / c.tensors[kY].sizes[1] >= kLongSum) {
    engines.push_back(kAtomic);
  }
  engines.push_back(kTensorCore);
  if (c.element != Element::kFloat) engines.push_back(kPlain);
  return engines;
}

std::optional<cudnnBackendNumericalNote_t> note_of(Engine engine) {
  if (engine == kNarrowing) return CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS;
  if (engine == kAtomic) return CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
  if (engine == kTensorCore) return CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
  return std::nullopt;
}

Inexactness inexactness_of(Engine engine, Element element) {
  if (engine == kNarrowing) return Inexactness::kHalfInputs;
  if (engine == kAtomic) return Inexactness::kVariesByRun;
  return engine == kTensorCore && element == Element::kFloat ? Inexactness::kTf32
                                                             : Inexactness::kNone;
}

int64_t workspace_bytes(const Descriptor& plan) {
  const Descriptor& engine = engine_of(plan);
  if (index_of(engine) == kGreedy) return int64_t{1} << 42;
  if (index_of(engine) == kPlain) return 0;
  if (index_of(engine) == kAttention) return 256;
  const Convolution c = convolution_of(engine.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH));
  return c.tensors[kW].extent() * bytes_of(c.element);
}

void check_handle(cudnnHandle_t handle) {
  require(handle && handle->device == current_device(), "the handle is not this device's");
}

void check_range(const void* address, int64_t bytes, const char* what) {
  require(check_device_range(address, bytes, what), what, CUDNN_STATUS_EXECUTION_FAILED);
}

void finalize(Descriptor& self) {
  require(!self.is_finalized, "the descriptor is finalized already");
  switch (self.type()) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR:
    case CUDNN_BACKEND_MATMUL_DESCRIPTOR:
    case CUDNN_BACKEND_POINTWISE_DESCRIPTOR:
    case CUDNN_BACKEND_REDUCTION_DESCRIPTOR:
      // The operation checks its parts.
      break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: {
      check_handle(self.value<cudnnHandle_t>(CUDNN_ATTR_OPERATIONGRAPH_HANDLE));
      if (is_fusion(self)) {
        const Fusion checked(self);
        break;
      }
      const auto [x, w, y] = convolution_of(self).tensors;
      require(x.id != w.id && x.id != y.id && w.id != y.id, "two tensors have one id");
      break;
    }
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: {
      const Descriptor& graph = self.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
      if (is_fusion(graph)) break;
      const Convolution c = convolution_of(graph);
      for (const auto& option : {c.padding, c.stride, c.dilation}) {
        require(std::ranges::max(option) <= std::numeric_limits<int32_t>::max(),
                "an option exceeds 32 bits", CUDNN_STATUS_NOT_SUPPORTED);
      }
      break;
    }
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      check_handle(self.value<cudnnHandle_t>(CUDNN_ATTR_EXECUTION_PLAN_HANDLE));
      require(index_of(engine_of(self)) != kUnbuildable, "this engine cannot be compiled",
              CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED);
      break;
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
      require(self.values<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS).size() ==
                  self.values<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).size(),
              "there are not as many pointers as ids");
      break;
    default:
      is_fusion_step(self) ? void(Fusion::Step(self)) : void(self.as_operation());
  }
  self.is_finalized = true;
}

/// Overwrites the caller's descriptor, as cuDNN does with those that it returns.
void fill(void* descriptors, int64_t index, const Descriptor& value) {
  Descriptor* target = static_cast<Descriptor**>(descriptors)[index];
  require(target && target->type() == value.type(), "the caller has not made such a descriptor");
  *target = value;
}

Descriptor configuration_of(const Descriptor& graph, Engine index) {
  const auto with_child = [](cudnnBackendDescriptorType_t type, Descriptor::Name name,
                             const Descriptor* child) {
    Descriptor result(type);
    result.set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &child);
    return result;
  };
  Descriptor engine =
      with_child(CUDNN_BACKEND_ENGINE_DESCRIPTOR, CUDNN_ATTR_ENGINE_OPERATION_GRAPH, &graph);
  engine.set(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &index);
  engine.is_finalized = true;
  Descriptor configuration =
      with_child(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CUDNN_ATTR_ENGINECFG_ENGINE, &engine);
  configuration.is_finalized = true;
  return configuration;
}

/// Returns how many values it wrote.
int64_t get(const Descriptor& self, Descriptor::Name name, cudnnBackendAttributeType_t type,
            int64_t limit, void* values) {
  require(self.is_finalized, "the descriptor is not finalized", CUDNN_STATUS_NOT_INITIALIZED);
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    const std::vector<Engine> engines = proposals(self);
    // The real count is an upper bound too.
    if (limit == 0) return std::ssize(engines) + 1;
    const int64_t count = std::min(limit, std::ssize(engines));
    for (int64_t i = 0; i < count; ++i) {
      fill(values, i,
           configuration_of(self.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH), engines[i]));
    }
    return count;
  }
  require(limit > 0 && values, "there is no room for the value");
  if (name == CUDNN_ATTR_ENGINECFG_ENGINE && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    fill(values, 0, self.child(name));
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && type == CUDNN_TYPE_NUMERICAL_NOTE) {
    const auto note = note_of(index_of(self));
    if (!note) return 0;
    *static_cast<cudnnBackendNumericalNote_t*>(values) = *note;
  } else {
    require(name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE && type == CUDNN_TYPE_INT64,
            "reading this attribute, or as this type, is not emulated");
    *static_cast<int64_t*>(values) = workspace_bytes(self);
  }
  return 1;
}

/// The address that `pack` gives a tensor, which has `bytes` on the device or none.
void* address_of(const Descriptor& pack, int64_t id, int64_t alignment, int64_t bytes) {
  const auto ids = pack.values<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto found = std::ranges::find(ids, id);
  require(found != ids.end(), "a tensor has no pointer");
  void* address = pack.values<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)[found - ids.begin()];
  require(is_aligned(address, alignment), "a pointer is less aligned than promised",
          CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER);
  if (bytes > 0) check_range(address, bytes, "a tensor of cuDNN");
  return address;
}

std::function<void()> convolution_work(const Descriptor& graph, const Descriptor& pack,
                                       Engine engine) {
  const Convolution c = convolution_of(graph);
  std::array<void*, 3> data;
  for (const Convolution::Role role : {kX, kW, kY}) {
    const Convolution::Tensor& tensor = c.tensors[role];
    data[role] =
        address_of(pack, tensor.id, tensor.alignment, tensor.extent() * bytes_of(c.element));
  }
  return [=] { convolve(c, data, inexactness_of(engine, c.element)); };
}

std::function<void()> attention_work(const Descriptor& graph, const Descriptor& pack) {
  require(!is_planted(Fault::kDeclinedAttention), "this engine declines",
          CUDNN_STATUS_NOT_SUPPORTED_SHAPE);
  const Fusion fusion(graph);
  Fusion::Bindings bindings;
  for (const auto& [id, tensor] : fusion.tensors) {
    if (tensor.is_by_value) {
      // It is read during the call, since the caller's copy need not outlive that.
      bindings.numbers[id] = *static_cast<const float*>(address_of(pack, id, sizeof(float), 0));
    } else if (!tensor.is_virtual) {
      bindings.addresses[id] = address_of(pack, id, tensor.alignment, tensor.bytes());
    }
  }
  require(bindings.numbers.size() + bindings.addresses.size() ==
              pack.values<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS).size(),
          "a pointer belongs to no tensor");
  const auto lock = lock_machine();
  ++mutable_counts().attentions;
  return [=] { fusion.compute(bindings); };
}

void execute(cudnnHandle_t handle, const Descriptor& plan, const Descriptor& pack) {
  require(plan.is_finalized && pack.is_finalized, "a descriptor is not finalized");
  check_handle(plan.value<cudnnHandle_t>(CUDNN_ATTR_EXECUTION_PLAN_HANDLE));
  const Engine engine = index_of(engine_of(plan));
  require(engine != kDeclining, "this engine declines", CUDNN_STATUS_NOT_SUPPORTED_SHAPE);
  const Descriptor& graph = engine_of(plan).child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
  const std::function<void()> work =
      engine == kAttention ? attention_work(graph, pack) : convolution_work(graph, pack, engine);

  const int64_t bytes = workspace_bytes(plan);
  void* workspace = pack.value<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
  require(is_aligned(workspace, 128), "the workspace is not aligned");
  if (bytes > 0) check_range(workspace, bytes, "cuDNN's workspace");

  enqueue(handle->stream, [=] {
    if (bytes > 0) std::memset(workspace, 0xff, bytes);
    work();
  });
}

template <class Body>
cudnnStatus_t status_of(Body body) {
  try {
    body();
    return CUDNN_STATUS_SUCCESS;
  } catch (const Rejection& rejection) {
    last_error = rejection.reason;
    return rejection.status;
  }
}

template <class Body>
cudnnStatus_t status_with_handle(cudnnHandle_t handle, Body body) {
  const cudnnStatus_t entry = status_of([&] {
    check_handle(handle);
    require(!handle->is_in_use.exchange(true), "two threads use one handle");
  });
  if (entry != CUDNN_STATUS_SUCCESS) return entry;
  const cudnnStatus_t status = status_of(body);
  handle->is_in_use = false;
  return status;
}

Descriptor& descriptor_at(cudnnBackendDescriptor_t descriptor) {
  require(descriptor != nullptr, "a descriptor is null", CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
  return *static_cast<Descriptor*>(descriptor);
}

}  // namespace
}  // namespace emulator

using emulator::descriptor_at;
using emulator::status_of;
using emulator::status_with_handle;

size_t cudnnGetVersion() { return 91900; }

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext{emulator::current_device()};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return status_with_handle(handle, [&] { handle->stream = stream; });
}

const char* cudnnGetErrorString(cudnnStatus_t status) {
  switch (CUDNN_STATUS_CATEGORY(status)) {
    case CUDNN_STATUS_SUCCESS:
      return "CUDNN_STATUS_SUCCESS";
    case CUDNN_STATUS_BAD_PARAM:
      return "CUDNN_STATUS_BAD_PARAM";
    case CUDNN_STATUS_NOT_SUPPORTED:
      return "CUDNN_STATUS_NOT_SUPPORTED";
    case CUDNN_STATUS_INTERNAL_ERROR:
      return "CUDNN_STATUS_INTERNAL_ERROR";
    case CUDNN_STATUS_EXECUTION_FAILED:
      return "CUDNN_STATUS_EXECUTION_FAILED";
    default:
      return "CUDNN_STATUS_NOT_INITIALIZED";
  }
}

void cudnnGetLastErrorString(char* message, size_t size) {
  std::snprintf(message, size, "%s", emulator::last_error.c_str());
  emulator::last_error.clear();
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t* descriptor) {
  *descriptor = new emulator::Descriptor(type);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return status_of([&] { delete &descriptor_at(descriptor); });
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* values) {
  return status_of([&] { descriptor_at(descriptor).set(name, type, count, values); });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return status_of([&] { emulator::finalize(descriptor_at(descriptor)); });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t limit,
                                       int64_t* count, void* values) {
  return status_of(
      [&] { *count = emulator::get(descriptor_at(descriptor), name, type, limit, values); });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t pack) {
  return status_with_handle(
      handle, [&] { emulator::execute(handle, descriptor_at(plan), descriptor_at(pack)); });
}
