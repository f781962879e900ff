// The stand-in's graphs of products, pointwise ops, reductions and reshapes. It computes them one
// step at a time, whatever they mean, and rounds each tensor to its type.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "taper/tests/emulator/cudnn_descriptor.h"

namespace emulator {

bool is_fusion_step(const Descriptor& operation);

/// The constructors reject descriptors that do not fit together.
struct Fusion {
  using Dims = std::array<int64_t, 4>;

  struct Tensor {
    explicit Tensor(const Descriptor& tensor);
    bool operator==(const Tensor&) const = default;

    /// From its first element to the end of its last.
    int64_t bytes() const;

    int64_t id, alignment;
    cudnnDataType_t type;
    Dims sizes, strides;
    bool is_virtual, is_by_value;
  };

  struct Step {
    explicit Step(const Descriptor& operation);

    /// Such as "matmul", "exp", "sum" or "reshape".
    std::string name;
    std::vector<Tensor> inputs;
    Tensor output;
    /// Of an "index".
    int64_t axis = 0;
  };

  struct Bindings {
    std::map<int64_t, void*> addresses;
    std::map<int64_t, float> numbers;
  };

  explicit Fusion(const Descriptor& graph);

  void compute(const Bindings& bindings) const;

  /// Each comes after those that it reads from.
  std::vector<Step> steps;
  std::map<int64_t, Tensor> tensors;
};

}  // namespace emulator
