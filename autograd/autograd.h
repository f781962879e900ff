#pragma once

// All of autograd's public interface.

#include "taper/aten/aten.h"
#include "taper/autograd/backward.h"
#include "taper/autograd/function.h"
#include "taper/autograd/node.h"
#include "taper/autograd/variable.h"

namespace torch::autograd {

using c10::AutoGradMode;
using c10::GradMode;

}  // namespace torch::autograd
