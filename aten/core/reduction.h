#pragma once

#include "taper/aten/core/namespaces.h"

namespace at::Reduction {

/// How a loss combines its elements. Ops take it as an integer.
enum Reduction { None, Mean, Sum, END };

}  // namespace at::Reduction
