#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "taper/aten/core/arg.h"
#include "taper/aten/ops/tensor.h"
#include "taper/nn/tags.h"

namespace torch::nn::functional {

struct PadFuncOptions {
  using mode_t = std::variant<enumtype::kConstant, enumtype::kReflect, enumtype::kReplicate,
                              enumtype::kCircular>;

  PadFuncOptions(std::vector<int64_t> pad);

  /// Pairs of amounts before and after, from the last dimension backwards.
  TORCH_ARG(std::vector<int64_t>, pad);
  TORCH_ARG(mode_t, mode) = kConstant;
  /// The filling of `kConstant`.
  TORCH_ARG(double, value) = 0;
};

/// Extends the last dimensions, or crops them by negative amounts.
Tensor pad(const Tensor& input, const PadFuncOptions& options);

}  // namespace torch::nn::functional
