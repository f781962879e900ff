#include "taper/nn/padding.h"

#include <utility>

#include "taper/aten/ops/functions.h"

namespace torch::nn::functional {

PadFuncOptions::PadFuncOptions(std::vector<int64_t> pad) : pad_(std::move(pad)) {}

Tensor pad(const Tensor& input, const PadFuncOptions& options) {
  constexpr const char* kModes[] = {"constant", "reflect", "replicate", "circular"};
  return at::pad(input, options.pad(), kModes[options.mode().index()], options.value());
}

}  // namespace torch::nn::functional
