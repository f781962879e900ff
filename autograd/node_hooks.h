#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "taper/autograd/accumulate_grad.h"
#include "taper/autograd/node.h"

namespace torch::autograd {

/// What users have attached to the gradients that one node receives.
class NodeHooks {
 public:
  /// Adds a hook on gradient number `input_nr`, and returns its id.
  unsigned add(uint32_t input_nr, intrusive_ptr<TensorHook> hook);
  /// Removes a hook, and returns whether there was one with that id.
  bool remove(uint32_t input_nr, unsigned id);

  /// Has gradient number `input_nr` also added to `accumulator`.
  void retain(uint32_t input_nr, intrusive_ptr<AccumulateGrad> accumulator);
  void stop_retaining(const AccumulateGrad* accumulator);

  /// Takes over the hooks of a node that this one replaces.
  void adopt(NodeHooks& other);

  /// Passes the gradients through the hooks, in the order in which those were added.
  void transform(Tensor* grads);
  /// Accumulates the gradients that are retained.
  void fill_retained(const Tensor* grads);

 private:
  template <class T>
  struct Entry {
    uint32_t input_nr;
    intrusive_ptr<T> target;
  };

  template <class T>
  std::vector<Entry<T>> snapshot(const std::vector<Entry<T>>& entries);

  std::mutex mutex_;
  // A removed hook leaves a null behind, since ids are positions.
  std::vector<Entry<TensorHook>> hooks_;
  std::vector<Entry<AccumulateGrad>> retained_;
};

}  // namespace torch::autograd
