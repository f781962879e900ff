#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "taper/aten/ops/ivalue.h"

namespace torch::serialize::detail {

/// What a file holds.
struct Contents {
  IValue value;
  /// The dotted paths of the tensors that were written as buffers, for `torch::jit::load`.
  std::vector<std::string> buffers{};
};

/// Both formats carry this. Raise it when an older Taper would misread a new file.
inline constexpr int kFormatVersion = 1;

/// Throws unless this Taper reads files that give `version`.
void check_format_version(std::string_view version);

}  // namespace torch::serialize::detail
