#include "taper/autograd/node_hooks.h"

#include <algorithm>

#include "taper/aten/ops/views.h"

namespace torch::autograd {
namespace {

void check_replacement(const Tensor& replacement, const InputMetadata& wanted) {
  TORCH_CHECK(!replacement.defined() || wanted.describes(replacement),
              "backward: a hook has changed the size or type of a gradient from ", wanted, " to ",
              InputMetadata(replacement));
}

void check_count(const Node& node, const variable_list& replacements, size_t wanted) {
  TORCH_CHECK(replacements.size() == wanted, "backward: a hook on ", node.name(),
              " has returned an incorrect number of values (got ", replacements.size(),
              ", but expected ", wanted, ")");
}

}  // namespace

void make_private(Tensor& grad) {
  if (grad.defined() && !(is_unshared(grad) && grad.is_non_overlapping_and_dense())) {
    grad = grad.clone();
  }
}

void NodeHooks::run_tensor_hooks(Tensor* grads) const {
  for (const auto& [input_nr, hook] : on_tensors.snapshot()) {
    Tensor& grad = grads[input_nr];
    if (!grad.defined()) continue;
    const InputMetadata wanted(grad);
    make_private(grad);
    if (Tensor replacement = (*hook)(grad); replacement.defined()) grad = std::move(replacement);
    check_replacement(grad, wanted);
  }
}

void NodeHooks::fill_retained(const Tensor* grads) const {
  for (const auto& [input_nr, accumulator] : retained.snapshot()) {
    if (grads[input_nr].defined()) accumulator->accumulate(grads[input_nr]);
  }
}

void NodeHooks::run_pre_hooks(const Node& node, Tensor* grads) const {
  for (const auto& hook : before.snapshot()) {
    std::for_each_n(grads, node.num_inputs(), make_private);
    variable_list replacements = (*hook)({grads, grads + node.num_inputs()});
    check_count(node, replacements, node.num_inputs());
    for (size_t i = 0; i < replacements.size(); ++i) {
      check_replacement(replacements[i], node.input_metadata(i));
    }
    std::ranges::move(replacements, grads);
  }
}

// The engine checks these as it delivers them.
void NodeHooks::run_post_hooks(const Node& node, Tensor* results, variable_list grads) const {
  std::ranges::for_each(grads, make_private);
  for (const auto& hook : after.snapshot()) {
    std::for_each_n(results, node.num_outputs(), make_private);
    variable_list replacements = (*hook)({results, results + node.num_outputs()}, grads);
    check_count(node, replacements, node.num_outputs());
    std::ranges::move(replacements, results);
  }
}

void NodeHooks::stop_retaining(const AccumulateGrad* accumulator) {
  retained.remove_if([&](size_t, const auto& entry) { return entry.target.get() == accumulator; });
}

void NodeHooks::adopt(NodeHooks& other) {
  on_tensors.adopt(other.on_tensors);
  before.adopt(other.before);
  after.adopt(other.after);
}

}  // namespace torch::autograd
