#pragma once

#include "taper/aten/cuda/device/types.h"
#include "taper/aten/ops/optimizer/rules.h"

namespace at::cuda {

/// The parameter, its gradient and three states.
inline constexpr int kUpdateOperands = 5;
/// How many elements each thread updates, and each block.
inline constexpr int kUpdatePackSize = 4;
inline constexpr int kUpdateChunk = kUpdatePackSize * kBlockSize;

/// One parameter's operands, as flat arrays whose elements correspond. An absent state is null.
struct UpdateItem {
  void* operands[kUpdateOperands];
  int64_t count;
  int first_block;
  /// Bit k is set if operand k is float although the parameter has a half type.
  uint8_t wide;
  bool is_aligned;
};

/// In the order of their blocks.
using UpdateItems = ItemList<UpdateItem, 32>;

template <template <class> class Rule>
struct UpdateArgs {
  Rules<Rule> rules;
  /// If not null, rules that a kernel has made, which take the place of `rules`.
  const Rules<Rule>* made_rules = nullptr;
  /// If not null, the update does nothing unless this is zero.
  const float* skip = nullptr;
  UpdateItems items = {};
};

/// Makes `rules` right for the step `step - *skipped`.
struct AdamStepArgs {
  Rules<AdamRule>* result;
  Rules<AdamRule> rules;
  double lr, step;
  const double* skipped;
  const float* skip;
};

/// Each item's only operand is a gradient.
struct UnscaleArgs {
  float* found_inf;
  const float* inv_scale;
  UpdateItems items = {};
};

}  // namespace at::cuda
