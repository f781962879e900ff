#pragma once

#include <span>
#include <string>
#include <vector>

#include "taper/aten/cuda/runtime/kernel.h"

namespace at::cuda {

/// Machine code, and the symbol of each kernel in it.
struct Binary {
  std::string image;
  std::vector<std::string> symbols;
};

/// Loads NVRTC for good, or throws.
void load_compiler();

/// Compiles some instantiations of `kernel` with NVRTC, or finds them in the cache on disk.
/// `architecture` is as in sm_90. Errors hold NVRTC's log.
Binary compile(const KernelTemplate& kernel, std::span<const std::string> instantiations,
               int architecture, std::span<const std::string> more_options = {});

}  // namespace at::cuda
