// cuDNN's backend API, in which everything is a descriptor with typed attributes.
#pragma once

#include <cudnn_graph.h>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "taper/aten/core/scalar_type.h"
#include "taper/aten/cuda/runtime/library.h"

namespace at::cuda::cudnn {

#define TAPER_CUDNN_FUNCTIONS(X)   \
  X(cudnnBackendCreateDescriptor)  \
  X(cudnnBackendDestroyDescriptor) \
  X(cudnnBackendExecute)           \
  X(cudnnBackendFinalize)          \
  X(cudnnBackendGetAttribute)      \
  X(cudnnBackendSetAttribute)      \
  X(cudnnCreate)                   \
  X(cudnnGetErrorString)           \
  X(cudnnGetLastErrorString)       \
  X(cudnnGetVersion)               \
  X(cudnnSetStream)

struct Api {
  explicit Api(const Library& library) { TAPER_CUDNN_FUNCTIONS(TAPER_BIND_FUNCTION) }
  TAPER_CUDNN_FUNCTIONS(TAPER_DECLARE_FUNCTION)
};

/// Opens the library, or throws an error that says where it was looked for.
const Api& api();

/// Throws, with cuDNN's own reason, unless `status` is a success.
void check_status(cudnnStatus_t status, const char* what);

/// The same, except that it returns false if cuDNN says that something is not supported.
bool is_supported(cudnnStatus_t status, const char* what);

/// For a floating type.
cudnnDataType_t data_type(ScalarType dtype);

template <class T>
constexpr cudnnBackendAttributeType_t attribute_type() {
  if constexpr (std::is_same_v<T, int64_t>)
    return CUDNN_TYPE_INT64;
  else if constexpr (std::is_same_v<T, bool>)
    return CUDNN_TYPE_BOOLEAN;
  else if constexpr (std::is_same_v<T, char>)
    return CUDNN_TYPE_CHAR;
  else if constexpr (std::is_same_v<T, float>)
    return CUDNN_TYPE_FLOAT;
  else if constexpr (std::is_same_v<T, double>)
    return CUDNN_TYPE_DOUBLE;
  else if constexpr (std::is_same_v<T, void*>)
    return CUDNN_TYPE_VOID_PTR;
  else if constexpr (std::is_same_v<T, cudnnHandle_t>)
    return CUDNN_TYPE_HANDLE;
  else if constexpr (std::is_same_v<T, cudnnDataType_t>)
    return CUDNN_TYPE_DATA_TYPE;
  else if constexpr (std::is_same_v<T, cudnnConvolutionMode_t>)
    return CUDNN_TYPE_CONVOLUTION_MODE;
  else if constexpr (std::is_same_v<T, cudnnPointwiseMode_t>)
    return CUDNN_TYPE_POINTWISE_MODE;
  else if constexpr (std::is_same_v<T, cudnnReduceTensorOp_t>)
    return CUDNN_TYPE_REDUCTION_OPERATOR_TYPE;
  else if constexpr (std::is_same_v<T, cudnnBackendHeurMode_t>)
    return CUDNN_TYPE_HEUR_MODE;
  else {
    static_assert(std::is_same_v<T, cudnnBackendNumericalNote_t>);
    return CUDNN_TYPE_NUMERICAL_NOTE;
  }
}

/// Its attributes are set before it is finalized, and read afterwards.
class Descriptor {
 public:
  using Attribute = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  template <class T>
  void set(Attribute name, T value) {
    set(name, attribute_type<T>(), 1, &value);
  }
  template <class T>
  void set(Attribute name, std::span<const T> values) {
    set(name, attribute_type<T>(), std::ssize(values), values.data());
  }
  void set(Attribute name, const Descriptor& value);
  void set(Attribute name, const std::vector<Descriptor>& values);

  cudnnStatus_t finalize() { return api().cudnnBackendFinalize(handle()); }

  /// Reads up to `limit` values.
  template <class T>
  std::vector<T> get(Attribute name, int64_t limit) const {
    std::vector<T> values(limit);
    values.resize(get(name, attribute_type<T>(), limit, values.data()));
    return values;
  }
  /// Reads up to `limit` descriptors.
  std::vector<Descriptor> get(Attribute name, cudnnBackendDescriptorType_t type,
                              int64_t limit) const;
  /// At most how many descriptors the attribute holds.
  int64_t count(Attribute name) const {
    return get(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
  }

  cudnnBackendDescriptor_t handle() const { return handle_.get(); }

 private:
  struct Destroy {
    void operator()(void* handle) const { api().cudnnBackendDestroyDescriptor(handle); }
  };

  void set(Attribute name, cudnnBackendAttributeType_t type, int64_t count, const void* values);
  int64_t get(Attribute name, cudnnBackendAttributeType_t type, int64_t limit, void* values) const;

  std::unique_ptr<void, Destroy> handle_;
};

}  // namespace at::cuda::cudnn
