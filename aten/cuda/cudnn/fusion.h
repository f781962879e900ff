// Builds a graph of products, pointwise ops and reductions, which cuDNN runs as one if it knows the
// pattern.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <optional>
#include <vector>

#include "taper/aten/cuda/cudnn/api.h"

namespace at::cuda::cudnn {

using Dims = std::array<int64_t, 4>;

/// What a graph knows about a tensor. The last two dimensions are those of a matrix.
struct Form {
  static Form dense(const Dims& sizes, cudnnDataType_t type = CUDNN_DATA_FLOAT);
  Form transposed() const;
  Form as(cudnnDataType_t other) const { return {sizes, strides, other}; }

  auto operator<=>(const Form&) const = default;

  Dims sizes, strides;
  cudnnDataType_t type;
};

/// Every operation computes in float, and writes to a value that the caller has declared.
class Fusion {
 public:
  /// Tensors in memory must start at a multiple of this.
  static constexpr int64_t kAlignment = 16;

  struct Value {
    Form form;
    const Descriptor* descriptor;
  };

  /// A tensor in the device's memory, and a float in the host's. Ids must be below 100.
  Value stored(int64_t id, const Form& form);
  Value number(int64_t id);
  /// A tensor that only passes from one operation to others.
  Value passing(const Form& form);

  /// These return `result`. A head of `b` may serve several of `a`.
  Value product(const Value& a, const Value& b, const Value& result);
  Value reduce(cudnnReduceTensorOp_t how, const Value& x, const Value& result);
  Value reshape(const Value& x, const Value& result);
  Value map(cudnnPointwiseMode_t mode, std::initializer_list<Value> operands, const Value& result);

  /// The same into passing floats of the first operand's sizes.
  Value map(cudnnPointwiseMode_t mode, std::initializer_list<Value> operands);
  /// Each element's index along an axis.
  Value positions(const Value& x, int64_t axis);

  /// The operation graph, unless cuDNN does not support it. It must not outlive this object.
  /// Without a handle it is for no device in particular.
  std::optional<Descriptor> finish(cudnnHandle_t handle) const;

 private:
  Value declare(int64_t id, const Form& form, std::optional<Descriptor::Attribute> flag);
  Value add_pointwise(Descriptor how, std::initializer_list<Value> operands, const Value& result);
  /// Finalizes `part`, and keeps it alive.
  const Descriptor& keep(Descriptor part);
  void add(Descriptor operation);

  std::deque<Descriptor> parts_;
  std::vector<Descriptor> operations_;
  int64_t next_id_ = 100;
  bool is_supported_ = true;
};

}  // namespace at::cuda::cudnn
