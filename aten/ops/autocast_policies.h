#pragma once

#include <optional>
#include <string_view>

#include "taper/aten/ops/tensor.h"

namespace at::autocast::detail {

/// What an op's eligible inputs on one type of device become.
struct Cast {
  ScalarType dtype;
  DeviceType device;
};

/// The cast that the thread's settings and the op's policy ask for, if any.
std::optional<Cast> cast_for(std::string_view op, ArrayRef<TensorList> inputs);

}  // namespace at::autocast::detail
