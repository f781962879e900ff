#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "taper/autograd/accumulate_grad.h"
#include "taper/autograd/node.h"

namespace torch::autograd {

/// Hooks of one kind, in the order of their adding. Any thread may change the list at any time, and
/// so may a hook while it runs.
template <class Hook>
class HookList {
 public:
  /// Returns the hook's key. They count up from zero.
  size_t add(Hook hook) {
    const std::lock_guard lock(mutex_);
    hooks_.emplace(next_key_, std::move(hook));
    return next_key_++;
  }

  /// Removes the hooks for which `chosen(key, hook)` holds, and returns whether there were any.
  template <class Predicate>
  bool remove_if(const Predicate& chosen) {
    std::map<size_t, Hook> removed;  // Their captures are destroyed outside the lock.
    const std::lock_guard lock(mutex_);
    for (auto next = hooks_.begin(); next != hooks_.end();) {
      const auto entry = next++;
      if (chosen(entry->first, entry->second)) removed.insert(hooks_.extract(entry));
    }
    return !removed.empty();
  }

  bool remove(size_t key) {
    return remove_if([&](size_t each, const Hook&) { return each == key; });
  }

  bool has_issued(size_t key) const {
    const std::lock_guard lock(mutex_);
    return key < next_key_;
  }

  bool empty() const {
    const std::lock_guard lock(mutex_);
    return hooks_.empty();
  }

  /// Returns a copy to run them from, which keeps them alive meanwhile.
  std::vector<Hook> snapshot() const {
    const std::lock_guard lock(mutex_);
    std::vector<Hook> copy;
    for (const auto& [key, hook] : hooks_) copy.push_back(hook);
    return copy;
  }

  /// Takes over the hooks and keys of `other`, in place of its own.
  void adopt(HookList& other) {
    const std::scoped_lock lock(mutex_, other.mutex_);
    hooks_.swap(other.hooks_);
    next_key_ = other.next_key_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<size_t, Hook> hooks_;
  size_t next_key_ = 0;
};

/// Prepares a gradient for a user's code, whose writes must not reach others that hold it too.
void make_private(Tensor& grad);

struct ForwardTrace;

/// What few nodes have attached to them. The lists are in the order in which they run.
class NodeHooks {
 public:
  template <class T>
  struct OnGradient {
    uint32_t input_nr;
    intrusive_ptr<T> target;
  };

  /// Passes the gradients that the node receives through `on_tensors`.
  void run_tensor_hooks(Tensor* grads) const;
  /// Adds them to the `grad()` of the tensors that retain theirs.
  void fill_retained(const Tensor* grads) const;
  /// Passes them through `before`.
  void run_pre_hooks(const Node& node, Tensor* grads) const;
  /// Passes the gradients that the node sends through `after`.
  void run_post_hooks(const Node& node, Tensor* results, variable_list grads) const;

  void stop_retaining(const AccumulateGrad* accumulator);

  /// Takes over the hooks of a node that this one replaces.
  void adopt(NodeHooks& other);

  HookList<OnGradient<TensorHook>> on_tensors;
  HookList<OnGradient<AccumulateGrad>> retained;
  HookList<std::shared_ptr<FunctionPreHook>> before;
  HookList<std::shared_ptr<FunctionPostHook>> after;
  /// What anomaly mode saw of the op.
  std::shared_ptr<ForwardTrace> trace;
};

}  // namespace torch::autograd
