// The descriptors of the stand-in for cuDNN.
#pragma once

#include <cudnn_graph.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "taper/tests/emulator/cudnn_convolution.h"

namespace emulator {

/// Ends a call to cuDNN with an error.
struct Rejection {
  cudnnStatus_t status;
  std::string reason;
};

inline void require(bool condition, const char* reason,
                    cudnnStatus_t status = CUDNN_STATUS_BAD_PARAM) {
  if (!condition) throw Rejection{status, reason};
}

/// Holds a copy of every attribute, other descriptors included.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type) : type_(type) {}

  /// Rejects an attribute that the manual does not give this descriptor, with this type and count.
  void set(Name name, cudnnBackendAttributeType_t type, int64_t count, const void* values);

  /// These reject an attribute that was not set.
  template <class T>
  std::vector<T> values(Name name) const {
    const std::vector<char>& bytes = attribute(name).bytes;
    std::vector<T> result(bytes.size() / sizeof(T));
    std::memcpy(result.data(), bytes.data(), bytes.size());
    return result;
  }
  template <class T>
  T value(Name name) const {
    return values<T>(name).front();
  }
  const std::vector<Descriptor>& children(Name name) const { return *attribute(name).children; }
  const Descriptor& child(Name name) const { return children(name).front(); }

  bool has(Name name) const { return attributes_.contains(name); }

  cudnnBackendDescriptorType_t type() const { return type_; }

  /// Reads and checks a convolution's tensor, or its operation.
  Convolution::Tensor as_tensor() const;
  Convolution as_operation() const;

  bool is_finalized = false;

 private:
  struct Attribute {
    cudnnBackendAttributeType_t type;
    std::vector<char> bytes;
    std::shared_ptr<std::vector<Descriptor>> children;
  };

  const Attribute& attribute(Name name) const;
  /// An alpha or a beta, which may be of either floating type.
  double scale(Name name) const;

  cudnnBackendDescriptorType_t type_;
  std::map<Name, Attribute> attributes_;
};

}  // namespace emulator
