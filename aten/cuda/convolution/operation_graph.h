#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "taper/aten/cuda/convolution/pass.h"
#include "taper/aten/cuda/cudnn/api.h"

namespace at::cuda::cudnn {

/// The ids by which a graph knows its tensors.
inline constexpr std::array<int64_t, kConvTensors> kTensorIds = {1, 2, 3};

/// What a graph is told about the addresses of its tensors.
using Alignments = std::array<uint32_t, kConvTensors>;

/// The operation graph of one pass.
class Graph {
 public:
  /// Whether cuDNN has a way to say `problem`.
  static bool describes(const shape::ConvProblem& problem);

  Graph(cudnnHandle_t handle, const ConvPass& pass, const Alignments& alignments);

  /// The engine configurations that a heuristic proposes, best first.
  std::vector<Descriptor> configurations(cudnnBackendHeurMode_t mode) const;

 private:
  std::vector<Descriptor> tensors_;
  Descriptor convolution_;
  Descriptor operation_;
  Descriptor graph_;
  bool is_supported_ = false;
};

}  // namespace at::cuda::cudnn
