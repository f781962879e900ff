#include "taper/autograd/graph_walk.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "taper/autograd/history.h"

namespace torch::autograd {
namespace {

bool is_among(const Node& node, ArrayRef<Edge> edges) {
  return std::ranges::any_of(edges, [&](const Edge& e) { return e.function.get() == &node; });
}

}  // namespace

void walk_graph(ArrayRef<Edge> roots, function_ref<bool(Node&)> visit) {
  absl::flat_hash_set<const Node*> seen;
  std::vector<Node*> stack;
  const auto push = [&](ArrayRef<Edge> edges) {
    for (const Edge& edge : edges) {
      Node* node = edge.function.get();
      if (node && seen.insert(node).second) stack.push_back(node);
    }
  };
  push(roots);
  while (!stack.empty()) {
    Node& node = *stack.back();
    stack.pop_back();
    if (visit(node)) push(node.next_edges());
  }
}

std::vector<Edge> gradient_edges(TensorList tensors) {
  std::vector<Edge> edges;
  for (const Tensor& tensor : tensors) edges.push_back(gradient_edge(tensor));
  return edges;
}

bool depends_on(const Tensor& tensor, TensorList sources) {
  const std::vector<Edge> targets = gradient_edges(sources);
  const auto is_newer_than_a_target = [&](const Node& node) {
    return std::ranges::any_of(targets, [&](const Edge& target) {
      return target.is_valid() && node.sequence_nr() > target.function->sequence_nr();
    });
  };
  bool found = false;
  walk_graph(gradient_edges(tensor), [&](Node& node) {
    found |= is_among(node, targets);
    return !found && is_newer_than_a_target(node);
  });
  return found;
}

bool depend_on_more_than(TensorList tensors, TensorList sources) {
  const std::vector<Edge> known = gradient_edges(sources);
  bool found = false;
  walk_graph(gradient_edges(tensors), [&](Node& node) {
    if (is_among(node, known)) return false;
    found |= node.num_outputs() == 0;
    return !found;
  });
  return found;
}

}  // namespace torch::autograd
