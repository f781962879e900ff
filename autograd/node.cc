#include "taper/autograd/node.h"

#include <algorithm>
#include <atomic>

#include "taper/aten/ops/functions.h"
#include "taper/autograd/history.h"
#include "taper/autograd/node_hooks.h"

namespace torch::autograd {
namespace {

constinit std::atomic<uint64_t> next_sequence_nr{0};

// The nodes whose last owner has gone while this thread was destroying another node.
[[gnu::tls_model("initial-exec")]] thread_local SmallVector<Node*, 16>* doomed = nullptr;

}  // namespace

void BackwardCall::store_list(size_t first, variable_list gradients) const {
  std::ranges::move(gradients, results + first);
}

Node::Node() : sequence_nr_(next_sequence_nr.fetch_add(1, std::memory_order_relaxed)) {}

Node::~Node() { delete hooks_; }

// A node owns the nodes before it, so plain destructors would recurse as deep as the graph.
void Node::destroy() noexcept {
  if (doomed) return doomed->push_back(this);
  SmallVector<Node*, 16> queue{this};
  doomed = &queue;
  while (!queue.empty()) {
    Node* node = queue.back();
    queue.pop_back();
    delete node;
  }
  doomed = nullptr;
}

void Node::add_edge(const Tensor& input) { add_edge(gradient_edge(input)); }

void Node::add_edge(TensorList inputs) {
  for (const Tensor& input : inputs) add_edge(input);
}

uint32_t Node::add_input(const Tensor& output) {
  inputs_.emplace_back(output);
  return num_inputs() - 1;
}

variable_list Node::zero_filled(const Tensor* grads) const {
  variable_list filled(grads, grads + num_inputs());
  for (size_t i = 0; i < filled.size(); ++i) {
    const InputMetadata& wanted = inputs_[i];
    if (filled[i].defined() || wanted.dtype == ScalarType::Undefined) continue;
    filled[i] = at::zeros(wanted.sizes, TensorOptions().dtype(wanted.dtype).device(wanted.device));
  }
  return filled;
}

NodeHooks& Node::mutable_hooks() {
  if (!hooks_) hooks_ = new NodeHooks;
  return *hooks_;
}

}  // namespace torch::autograd
