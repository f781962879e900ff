#include "taper/aten/cuda/cudnn/api.h"

#include <algorithm>

#include "taper/aten/cuda/convolution/cudnn.h"
#include "taper/aten/cuda/matmul/cublas.h"
#include "taper/aten/cuda/runtime/compiler.h"
#include "taper/aten/cuda/runtime/op_scope.h"

namespace at::cuda {

bool has_cudnn() {
  try {
    cudnn::api();
    return true;
  } catch (const c10::Error&) {
    return false;
  }
}

namespace cudnn {

const Api& api() {
  static const Api functions = [] {
    // cuDNN opens cuBLASLt by name, and so finds it wherever it is only if it is loaded already.
    cublas::load();
    // Otherwise it also loads and unloads NVRTC to choose engines, which leaks 71 KiB each time.
    load_compiler();
    return Api(Library("cuDNN", "libcudnn.so.9"));
  }();
  return functions;
}

void check_status(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  char reason[512] = {};
  api().cudnnGetLastErrorString(reason, sizeof(reason));
  TORCH_CHECK(false, OpScope::current().name(), ": cuDNN returned ",
              api().cudnnGetErrorString(status), " while ", what, reason[0] ? ": " : "",
              static_cast<const char*>(reason));
}

bool is_supported(cudnnStatus_t status, const char* what) {
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return false;
  check_status(status, what);
  return true;
}

cudnnDataType_t data_type(ScalarType dtype) {
  if (dtype == kHalf) return CUDNN_DATA_HALF;
  if (dtype == kBFloat16) return CUDNN_DATA_BFLOAT16;
  return dtype == kDouble ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t made = nullptr;
  check_status(api().cudnnBackendCreateDescriptor(type, &made), "making a descriptor");
  handle_.reset(made);
}

void Descriptor::set(Attribute name, const Descriptor& value) {
  const cudnnBackendDescriptor_t other = value.handle();
  set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &other);
}

void Descriptor::set(Attribute name, const std::vector<Descriptor>& values) {
  std::vector<cudnnBackendDescriptor_t> others(values.size());
  std::ranges::transform(values, others.begin(), &Descriptor::handle);
  set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(others), others.data());
}

void Descriptor::set(Attribute name, cudnnBackendAttributeType_t type, int64_t count,
                     const void* values) {
  check_status(api().cudnnBackendSetAttribute(handle(), name, type, count, values),
               "setting an attribute");
}

std::vector<Descriptor> Descriptor::get(Attribute name, cudnnBackendDescriptorType_t type,
                                        int64_t limit) const {
  // cuDNN fills in descriptors that the caller has made.
  std::vector<Descriptor> values;
  std::vector<cudnnBackendDescriptor_t> handles(limit);
  for (auto& made : handles) made = values.emplace_back(type).handle();
  if (limit == 0) return values;
  const int64_t filled = get(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, limit, handles.data());
  values.erase(values.begin() + std::min(filled, limit), values.end());
  return values;
}

int64_t Descriptor::get(Attribute name, cudnnBackendAttributeType_t type, int64_t limit,
                        void* values) const {
  int64_t count = 0;
  check_status(api().cudnnBackendGetAttribute(handle(), name, type, limit, &count, values),
               "reading an attribute");
  return count;
}

}  // namespace cudnn
}  // namespace at::cuda
