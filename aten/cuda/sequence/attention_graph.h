// cuDNN has no operation for attention with a mask or a gradient. It recognizes attention by the
// graph of its steps, so these graphs must keep to the patterns in its manual, step for step.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>

#include "taper/aten/cuda/cudnn/fusion.h"

namespace at::cuda::cudnn {

/// Before this version, backward needs a mask of its own unless the keys are a multiple of 128.
inline constexpr size_t kOldestVersionForAttention = 91501;

/// The ids of a graph's operands.
enum AttentionOperand : uint8_t {
  // Tensors of a half type.
  kQuery,
  kKey,
  kValue,
  kBias,
  kOutput,
  kGradOutput,
  kGradQuery,
  kGradKey,
  kGradValue,
  // Tensors of floats. Backward works in the last two.
  kLogSumExp,
  kRowProducts,
  kWideGradQuery,
  kAttentionTensors,
  // Floats on the host.
  kScale = kAttentionTensors,
  kMinusInfinity,
  kOne,
};

/// Everything that the choice of a plan depends on.
struct AttentionProblem {
  bool is_backward() const { return forms[kGradOutput].has_value(); }

  auto operator<=>(const AttentionProblem&) const = default;

  /// Forward takes a query, a key, a value and an output, and may have a bias and a log-sum-exp.
  /// Backward takes all, and may lack the bias.
  std::array<std::optional<Form>, kAttentionTensors> forms;
  bool is_causal;
};

Fusion attention_graph(const AttentionProblem& problem);

}  // namespace at::cuda::cudnn
