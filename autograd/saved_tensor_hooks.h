#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "taper/autograd/thread_state.h"

namespace torch::autograd {

/// Decides, for a scope and on this thread, how the tensors that backward needs are kept. Scopes
/// nest, and the innermost one applies.
class SavedTensorsHooks {
 public:
  /// `pack(tensor)` may return any type. Backward gets the tensor from `unpack` of that, whenever
  /// it needs it, and destroys the packed value when it frees the graph.
  template <class Pack, class Unpack>
  SavedTensorsHooks(Pack pack, Unpack unpack)
      : SavedTensorsHooks([pack = std::make_shared<Pack>(std::move(pack)),
                           unpack = std::make_shared<Unpack>(std::move(unpack))](const Tensor& t) {
          auto packed = std::make_shared<std::decay_t<decltype((*pack)(t))>>((*pack)(t));
          return Unpacker([unpack, packed] { return (*unpack)(*packed); });
        }) {}

  explicit SavedTensorsHooks(Packer packer)
      : packer_(std::move(packer)), outer_(std::exchange(thread_state.packer, &packer_)) {}
  ~SavedTensorsHooks() { thread_state.packer = outer_; }
  SavedTensorsHooks(const SavedTensorsHooks&) = delete;
  SavedTensorsHooks& operator=(const SavedTensorsHooks&) = delete;

 private:
  Packer packer_;
  const Packer* outer_;
};

}  // namespace torch::autograd
