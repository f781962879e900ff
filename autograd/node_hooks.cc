#include "taper/autograd/node_hooks.h"

namespace torch::autograd {

unsigned NodeHooks::add(uint32_t input_nr, intrusive_ptr<TensorHook> hook) {
  const std::lock_guard lock(mutex_);
  hooks_.push_back({input_nr, std::move(hook)});
  return static_cast<unsigned>(hooks_.size() - 1);
}

bool NodeHooks::remove(uint32_t input_nr, unsigned id) {
  intrusive_ptr<TensorHook> removed;  // Its captures are destroyed outside the lock.
  const std::lock_guard lock(mutex_);
  if (id >= hooks_.size() || hooks_[id].input_nr != input_nr) return false;
  removed.swap(hooks_[id].target);
  return true;
}

void NodeHooks::retain(uint32_t input_nr, intrusive_ptr<AccumulateGrad> accumulator) {
  const std::lock_guard lock(mutex_);
  retained_.push_back({input_nr, std::move(accumulator)});
}

void NodeHooks::stop_retaining(const AccumulateGrad* accumulator) {
  const std::lock_guard lock(mutex_);
  std::erase_if(retained_, [&](const auto& entry) { return entry.target.get() == accumulator; });
}

void NodeHooks::adopt(NodeHooks& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  hooks_ = std::move(other.hooks_);
}

// Hooks run from a copy of the list and without the lock, so that they can add and remove hooks,
// themselves included.
template <class T>
std::vector<NodeHooks::Entry<T>> NodeHooks::snapshot(const std::vector<Entry<T>>& entries) {
  const std::lock_guard lock(mutex_);
  return entries;
}

void NodeHooks::transform(Tensor* grads) {
  for (const auto& [input_nr, hook] : snapshot(hooks_)) {
    Tensor& grad = grads[input_nr];
    if (!hook || !grad.defined()) continue;
    Tensor replacement = (*hook)(grad);
    if (!replacement.defined()) continue;
    TORCH_CHECK(replacement.sizes() == grad.sizes() &&
                    replacement.scalar_type() == grad.scalar_type() &&
                    replacement.device() == grad.device(),
                "backward: a hook has changed the size or type of a gradient from ",
                grad.toString(), grad.sizes(), " to ", replacement.toString(), replacement.sizes());
    grad = std::move(replacement);
  }
}

void NodeHooks::fill_retained(const Tensor* grads) {
  for (const auto& [input_nr, accumulator] : snapshot(retained_)) {
    if (grads[input_nr].defined()) accumulator->accumulate(grads[input_nr]);
  }
}

}  // namespace torch::autograd
