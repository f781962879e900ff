#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "taper/aten/ops/tensor.h"

namespace torch::autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = std::vector<Tensor>;

/// Where a gradient goes: to one of the gradients that a node receives.
struct Edge {
  bool is_valid() const { return function.defined(); }

  intrusive_ptr<Node> function;
  uint32_t input_nr = 0;
};

/// What the gradient of a tensor must look like.
struct InputMetadata {
  explicit InputMetadata(const Tensor& tensor)
      : sizes(tensor.impl().geometry().sizes),
        dtype(tensor.scalar_type()),
        device(tensor.impl().device()) {}

  DimVector sizes;
  ScalarType dtype;
  Device device;
};

/// One execution of a node.
struct BackwardCall {
  /// Stores the gradients of a list of inputs, whose edges start at `first`.
  void store_list(size_t first, variable_list gradients) const;

  /// The gradient of each of the op's outputs. At least one is defined.
  Tensor* grads;
  /// For each edge: whether anyone wants its gradient, and where to put it.
  const bool* needs;
  Tensor* results;
};

class NodeHooks;

/// An op in the autograd graph. It receives the gradients of the op's outputs, and sends those of
/// its inputs along its edges.
class Node : public intrusive_ptr_target {
 public:
  Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// As LibTorch names it, such as "MulBackward0".
  virtual std::string name() const = 0;

  /// Computes the gradients that `call.needs`. They may still be broadcast or of another dtype.
  virtual void backward(const BackwardCall& call) = 0;

  /// Frees the saved tensors, after which `backward` may throw.
  virtual void release_variables() {}

  /// Later nodes have greater numbers, so an edge always leads to a smaller one.
  uint64_t sequence_nr() const { return sequence_nr_; }

  ArrayRef<Edge> next_edges() const { return edges_; }
  const Edge& next_edge(size_t index) const { return edges_.at(index); }
  bool has_edge(size_t index) const { return edges_[index].is_valid(); }
  uint32_t num_outputs() const { return static_cast<uint32_t>(edges_.size()); }

  /// Adds an edge to the history of an input of the op. It is invalid if the input has none.
  void add_edge(const Tensor& input);
  void add_edge(TensorList inputs);
  void add_edge(Edge edge) { edges_.push_back(std::move(edge)); }

  uint32_t num_inputs() const { return static_cast<uint32_t>(inputs_.size()); }
  const InputMetadata& input_metadata(size_t index) const { return inputs_[index]; }

  /// Expects one more gradient, that of `output`, and returns its number.
  uint32_t add_input(const Tensor& output);

  /// Returns the `num_inputs()` gradients at `grads`, with zeros for the undefined ones.
  variable_list zero_filled(const Tensor* grads) const;

  /// The hooks on the op's outputs, which are null until someone asks for `mutable_hooks`.
  NodeHooks* hooks() const { return hooks_; }
  NodeHooks& mutable_hooks();

 protected:
  ~Node() override;

 private:
  void destroy() noexcept final;

  uint64_t sequence_nr_;
  NodeHooks* hooks_ = nullptr;
  SmallVector<Edge, 3> edges_;
  SmallVector<InputMetadata, 1> inputs_;
};

}  // namespace torch::autograd
