#pragma once

#include <functional>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/ops/tensor.h"

namespace torch::autograd {

class DualLevel;

/// Takes a tensor that a node wants to save, and returns the way to get it back.
using Unpacker = std::function<Tensor()>;
using Packer = std::function<Unpacker(const Tensor&)>;

/// What autograd keeps for each thread, beside the mode word.
struct ThreadState {
  /// The innermost dual level that ops see, if the mode word lets them see any.
  DualLevel* level;
  /// Where saved tensors go, or null if their nodes keep them.
  const Packer* packer;
  /// Whether a node saves what any of its gradients would need, and not just the wanted ones.
  bool saves_all;
};

[[gnu::tls_model("initial-exec")]] extern __thread ThreadState thread_state;

/// Runs `task` on a new thread that has this one's modes, waits for it, and passes on its error.
void continue_on_new_stack(function_ref<void()> task);

}  // namespace torch::autograd
