#pragma once

#include "taper/aten/ops/tensor.h"

namespace at::composite {

/// Whether `index` selects by truth values. Byte is an older spelling of Bool here.
inline bool is_mask(const Tensor& index) {
  return index.defined() && (index.scalar_type() == kBool || index.scalar_type() == kByte);
}

}  // namespace at::composite
