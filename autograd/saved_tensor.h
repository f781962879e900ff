#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "taper/autograd/node.h"

namespace torch::autograd {

/// A tensor's value, kept by a node for its backward.
///
/// It holds the memory without the history, and never the tensor itself. A later in-place op can
/// make that tensor own this node, and the two would then keep each other alive.
class SavedTensor {
 public:
  /// Keeps `tensor`, which may be undefined, and notes its version.
  void save(const Tensor& tensor);
  /// The same for a result of the op, which has yet to get its tangents.
  void save_output(const Tensor& tensor);
  /// Keeps a copy, for a tensor that is about to be overwritten.
  void save_copy(const Tensor& tensor);
  void release();

  /// Returns the value, or throws if it has been overwritten or released. `name` is for the error.
  Tensor as_constant(const Node& owner, const char* name) const;
  /// The same, with `history` attached if grad mode is on.
  Tensor with_history(const Node& owner, const char* name, const Edge& history) const;

  /// The value of the input at one of the owner's edges, or of one of its outputs.
  Tensor as_input(const Node& owner, const char* name, size_t edge) const {
    return with_history(owner, name, owner.next_edges()[edge]);
  }
  Tensor as_output(Node& owner, const char* name, uint32_t output_nr) const;

 private:
  enum class State : uint8_t { kUndefined, kInParts, kHeld, kPacked, kReleased };

  void save_specially(const Tensor& tensor);
  Tensor assemble() const;
  Tensor unpack(const Node& owner, const char* name) const;

  // The version counter, the alias, or what a pack hook made of it.
  intrusive_ptr<intrusive_ptr_target> value_;
  uint32_t version_ = 0;
  State state_ = State::kUndefined;

  // An alias is larger than a node, so a plain tensor is kept as these parts instead.
  ScalarType dtype_ = ScalarType::Undefined;
  uint8_t rank_ = 0;
  Storage storage_;
  uint32_t offset_ = 0;
  std::array<uint32_t, 3> sizes_;
};

/// A list of saved tensors.
class SavedTensors {
 public:
  void save(TensorList tensors);
  void release();

  variable_list as_constant(const Node& owner, const char* name) const;
  /// The values of the inputs at the owner's edges from `first_edge` on.
  variable_list as_input(const Node& owner, const char* name, size_t first_edge) const;

 private:
  std::vector<SavedTensor> saved_;
};

}  // namespace torch::autograd
