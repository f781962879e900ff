#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "taper/distributed/work.h"

namespace c10d::detail {

/// An operation as an engine gets it, with its arguments checked.
struct Transfer {
  bool is_message() const {
    return type == OpType::SEND || type == OpType::RECV || type == OpType::RECVANYSOURCE;
  }
  /// The input or the output, whichever is as long as one rank's part. A barrier has neither.
  const at::Tensor& share() const {
    if (!input.defined() || !output.defined()) return input.defined() ? input : output;
    return input.numel() < output.numel() ? input : output;
  }

  OpType type;
  /// Says what it is, in the same words on all ranks of a collective.
  std::string call;
  std::chrono::milliseconds timeout;
  /// Contiguous vectors of real numbers, or undefined where this rank has none. They are one tensor
  /// or do not overlap. A reduction's are Int, Long, Float or Double, or on a GPU a half type.
  at::Tensor input = {}, output = {};
  /// It is AVG only on a GPU.
  ReduceOp::RedOpType reduction = ReduceOp::SUM;
  /// The root, or the other end of a message.
  int peer = 0;
  int tag = 0;
  /// The caller's outputs, and the step that fills them from `output` if they are not the same.
  std::vector<at::Tensor> results = {};
  std::function<void()> finish = {};
};

}  // namespace c10d::detail
