#pragma once

namespace torch::autograd {

/// Connects the autograd methods of `Tensor`, and every op, to this library.
void install();

// A program that includes this header refers to autograd, so a static link keeps it, and has it
// installed before any of its own globals is initialized.
inline const bool kInstalled = (install(), true);

}  // namespace torch::autograd
