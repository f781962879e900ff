#pragma once

namespace at::cpu {

/// Enters every CPU kernel in its op's table.
void register_kernels();

// A program that includes this header refers to the kernels, so a static link keeps them, and has
// them registered before any of its own globals is initialized.
inline const bool kRegistered = (register_kernels(), true);

}  // namespace at::cpu
