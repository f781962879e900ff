#pragma once

// What anomaly mode notes during the forward pass, and makes of it in backward.

#include <cstddef>

#include "taper/autograd/anomaly_mode.h"
#include "taper/autograd/node.h"

namespace torch::autograd {

/// Notes an input of the op that `node` records.
void trace_input(Node& node, const Tensor& input);
/// Notes an output, and where the op was called. `op` is `node` itself, or the one that it wraps.
void trace_output(Node& node, const Tensor& output, const Node& op);

/// Runs a node. An error from it, or from a node that it records, says where its op was called.
void run_traced(Node& node, const BackwardCall& call);
/// Throws if `gradient`, which `node` sends along an edge, holds a NaN.
void check_for_nan(const Node& node, size_t edge, const Tensor& gradient);

}  // namespace torch::autograd
