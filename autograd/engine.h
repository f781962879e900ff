#pragma once

#include <cstdint>
#include <functional>

#include "taper/autograd/node.h"

namespace torch::autograd {

/// What one pass over the graph is to do.
struct BackwardPass {
  enum class Goal : uint8_t {
    /// Add to `grad()` of the targets, or of every leaf if there are none.
    kAccumulate,
    /// Return the gradients that reach the targets.
    kCapture,
  };

  Goal goal;
  ArrayRef<Edge> roots;
  /// One gradient for each root.
  TensorList seeds;
  ArrayRef<Edge> targets;
  bool retain_graph;
  bool create_graph;
};

/// Runs the pass on the calling thread, visiting only the nodes that lead to a target. With
/// `kCapture`, returns one gradient per target, undefined if none reached it.
variable_list run_backward(const BackwardPass& pass);

/// Has the innermost pass on this thread call `action`, which must not throw, as soon as it is
/// through with all nodes from `sequence_nr` up. Outside a pass it does nothing.
void when_past(uint64_t sequence_nr, std::function<void()> action);

}  // namespace torch::autograd
