#pragma once

#include <string_view>

#include "taper/aten/ops/tensor.h"

namespace torch::serialize::detail {

/// All the whole elements in `storage`, as a vector.
Tensor elements_of(const Storage& storage, ScalarType dtype);

/// The bytes on `device`, copied only if they are elsewhere.
Storage moved(const Storage& storage, Device device);

/// Makes every byte 0 or 1. Kernels assume that of a Bool, and a file need not keep to it.
void normalize_bools(const Storage& storage);

/// Converts between text and a storage on the CPU.
std::string_view text_of(const Storage& storage);
Storage storage_of(std::string_view text);

}  // namespace torch::serialize::detail
