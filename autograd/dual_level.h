#pragma once

#include <cstdint>
#include <unordered_set>

#include "taper/autograd/node.h"

namespace torch::autograd {

class Tangents;

/// One direction of forward-mode differentiation, for a scope and on this thread. Every op on a
/// tensor that has a tangent gives its results theirs. All of them go when the level ends.
///
/// Levels nest, and an outer level differentiates the tangents of an inner one.
class DualLevel {
 public:
  DualLevel();
  ~DualLevel();
  DualLevel(const DualLevel&) = delete;
  DualLevel& operator=(const DualLevel&) = delete;

  /// Returns a copy of `primal` that has `tangent`, of the same sizes.
  Tensor make_dual(const Tensor& primal, const Tensor& tangent) const;
  /// Gives a tensor itself, such as a module's parameter, a copy of `tangent`.
  void set_tangent(const Tensor& tensor, const Tensor& tangent) const;
  /// Returns the tangent of `tensor`, which is undefined if it depends on no dual tensor.
  Tensor tangent(const Tensor& tensor) const;

  /// How many levels that ops see are around this one. LibTorch's functions take this number.
  int64_t index() const { return outer_ ? outer_->index() + 1 : 0; }
  /// The next of those, or null.
  DualLevel* outer() const { return outer_; }

  /// Returns the level with an index, or throws in the name of `op`.
  static const DualLevel& at(const char* op, int64_t index);

 private:
  friend class Tangents;

  DualLevel* previous_;
  DualLevel* outer_;
  mutable std::unordered_set<Tangents*> members_;
};

namespace forward_ad {

/// Begins a level that has no scope, and returns its index.
uint64_t enter_dual_level();
/// Ends the innermost level, which must be that one.
void exit_dual_level(uint64_t level);

}  // namespace forward_ad
}  // namespace torch::autograd
