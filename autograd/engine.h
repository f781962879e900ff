#pragma once

#include <cstdint>
#include <functional>
#include <memory>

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

/// Follows a pass that no other has started, and with it the passes that its nodes start.
class PassWatcher {
 public:
  virtual ~PassWatcher() = default;

  /// Precedes each of those passes.
  virtual void before(const BackwardPass& pass) = 0;
  /// Follows the outermost, which fails if this throws.
  virtual void finish() = 0;
  /// Takes the place of `finish` when the outermost pass, or `before`, has thrown.
  virtual void abandon() noexcept = 0;
};

/// Gives every later pass, on any thread, a watcher from `make`, or none if that is null.
void watch_passes(std::unique_ptr<PassWatcher> (*make)());

}  // namespace torch::autograd
