#pragma once

#include <array>

#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// Contiguous gradients for those of `inputs` that are `wanted`.
inline std::array<Spec, 3> wanted_gradients(const std::array<TensorBase, 3>& inputs,
                                            std::array<bool, 3> wanted) {
  const auto spec = [&](size_t i) {
    return wanted[i] ? Spec(inputs[i].sizes(), inputs[i].scalar_type()) : Spec::absent();
  };
  return {spec(0), spec(1), spec(2)};
}

}  // namespace at::shape
