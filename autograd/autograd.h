#pragma once

// All of autograd's public interface.

#include "taper/aten/aten.h"
#include "taper/autograd/anomaly_mode.h"
#include "taper/autograd/backward.h"
#include "taper/autograd/checkpoint.h"
#include "taper/autograd/dot.h"
#include "taper/autograd/dual_level.h"
#include "taper/autograd/function.h"
#include "taper/autograd/functional.h"
#include "taper/autograd/gradcheck.h"
#include "taper/autograd/node.h"
#include "taper/autograd/saved_tensor_hooks.h"
#include "taper/autograd/variable.h"

namespace torch::autograd {

using c10::AutoGradMode;
using c10::GradMode;
using c10::InferenceMode;

}  // namespace torch::autograd
