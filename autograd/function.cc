#include "taper/autograd/function.h"

#include <absl/cleanup/cleanup.h>
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "taper/aten/ops/views.h"
#include "taper/autograd/history.h"

namespace torch::autograd {
namespace {

// The innermost custom backward on this thread. Passes on other threads may share its node.
thread_local std::pair<const FunctionNode*, const BackwardCall*> running;

std::optional<size_t> position_of(const Tensor& tensor, TensorList list) {
  const auto* found =
      std::ranges::find_if(list, [&](const Tensor& t) { return t.is_same(tensor); });
  return found == list.end() ? std::nullopt : std::optional<size_t>(found - list.begin());
}

}  // namespace

variable_list AutogradContext::get_saved_variables() const {
  // Users look at `requires_grad()` of these, so they get their history in any grad mode.
  const AutoGradMode with_history(true);
  variable_list tensors;
  for (const auto& [value, history, output_nr] : node_.saved_) {
    const std::string name = "tensor " + std::to_string(tensors.size());
    tensors.push_back(output_nr ? value.as_output(node_, name.c_str(), *output_nr)
                                : value.with_history(node_, name.c_str(), history));
  }
  return tensors;
}

bool AutogradContext::needs_input_grad(size_t index) const {
  TORCH_CHECK_INDEX(index < node_.num_outputs(), "needs_input_grad: index ", index,
                    " is out of range for ", node_.num_outputs(), " tensor arguments");
  return running.first == &node_ ? running.second->needs[index] : node_.has_edge(index);
}

FunctionNode::FunctionNode(const std::type_info& type, Backward function,
                           const std::vector<std::optional<Tensor>>& arguments)
    : type_(type), function_(function) {
  for (const std::optional<Tensor>& argument : arguments) {
    is_tensor_.push_back(argument.has_value());
    if (!argument) continue;
    add_edge(GradMode::is_enabled() ? gradient_edge(*argument) : Edge());
    recording_ |= GradMode::is_enabled() && argument->requires_grad();
  }
}

std::string FunctionNode::name() const {
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(type_.name(), nullptr, nullptr, nullptr), std::free);
  return str("torch::autograd::CppNode<", readable ? readable.get() : type_.name(), ">");
}

variable_list FunctionNode::finish(const std::vector<std::optional<Tensor>>& arguments,
                                   variable_list outputs) {
  const absl::Cleanup forget = [&] {
    context_.to_save_ = context_.dirty_ = context_.constants_ = {};
  };
  variable_list inputs;
  for (const std::optional<Tensor>& argument : arguments) {
    if (argument) inputs.push_back(*argument);
  }
  for (const Tensor& dirty : context_.dirty_) {
    TORCH_CHECK(position_of(dirty, inputs) && position_of(dirty, outputs), name(),
                ": a tensor given to mark_dirty must be both an input and an output");
    // `forward` may have written through a pointer.
    dirty.defined_impl("mark_dirty").bump_version();
  }
  if (!recording_) return outputs;

  variable_list wrapped;
  for (const Tensor& output : outputs)
    wrapped.push_back(wrap_output(output, inputs, outputs.size()));
  for (const Tensor& tensor : context_.to_save_) save(tensor, inputs, outputs);
  return wrapped;
}

Tensor FunctionNode::wrap_output(const Tensor& output, TensorList inputs, size_t output_count) {
  const auto self = intrusive_ptr<Node>::reclaim_copy(this);
  const bool is_dirty = position_of(output, context_.dirty_).has_value();
  if (!is_differentiable(output.scalar_type()) || position_of(output, context_.constants_)) {
    add_input(output);
    if (is_dirty) return output.detach_();
    return output.requires_grad() ? output.detach() : output;
  }
  if (is_dirty) {
    check_inplace("mark_dirty", output);
    TORCH_CHECK(!output.is_view() || output_count == 1, name(),
                ": a Function that writes to a view can return only that tensor");
    rebase_history(output, self, *position_of(output, inputs));
    return output;
  }
  // `forward` may return a tensor that lives on elsewhere, so the history goes on a new handle.
  Tensor result = output.detach();
  const auto aliased = [&](const Tensor& input) {
    return input.defined() && input.is_alias_of(output);
  };
  if (const auto* input = std::ranges::find_if(inputs, aliased); input != inputs.end()) {
    // Replaying this view from its base would bypass `backward`, so writes are refused.
    const intrusive_ptr<TensorImpl>& base = input->impl().base();
    result.unsafeGetTensorImpl()->set_base(base ? base : input->getIntrusivePtr(),
                                           ViewOrigin::kCustomFunction);
  }
  set_history(result, self);
  return result;
}

void FunctionNode::save(const Tensor& tensor, TensorList inputs, TensorList outputs) {
  Saved& saved = saved_.emplace_back();
  saved.value.save(tensor);
  const std::optional<size_t> input = position_of(tensor, inputs);
  const std::optional<size_t> output = position_of(tensor, outputs);
  if (input && !position_of(tensor, context_.dirty_)) {
    saved.history = next_edge(*input);
  } else if (!output) {
    saved.history = gradient_edge(tensor);
  } else if (is_differentiable(tensor.scalar_type()) && !position_of(tensor, context_.constants_)) {
    saved.output_nr = *output;
  }
}

void FunctionNode::backward(const BackwardCall& call) {
  const absl::Cleanup restore = [outer = std::exchange(running, {this, &call})] {
    running = outer;
  };
  variable_list results =
      function_(&context_, context_.materialize_grads_
                               ? zero_filled(call.grads)
                               : variable_list(call.grads, call.grads + num_inputs()));
  while (results.size() > is_tensor_.size() && !results.back().defined()) results.pop_back();
  TORCH_CHECK(results.size() == is_tensor_.size(), "backward: function ", name(),
              " returned an incorrect number of gradients (expected ", is_tensor_.size(), ", got ",
              results.size(), ")");
  for (size_t i = 0, edge = 0; i < results.size(); ++i) {
    TORCH_CHECK(is_tensor_[i] || !results[i].defined(), "backward: function ", name(),
                " returned a gradient at position ", i + 1, ", where forward took no tensor");
    if (is_tensor_[i]) call.results[edge++] = std::move(results[i]);
  }
}

void FunctionNode::release_variables() {
  for (Saved& saved : saved_) saved.value.release();
}

}  // namespace torch::autograd
