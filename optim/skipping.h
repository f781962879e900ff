// Note [Skipping a step on the device]
//
// Whether gradients have overflowed is a flag on their device. To read it, the host would wait at
// every step, so the update kernels read it instead. But the host keeps the step counts, and it
// counts each step as taken. The device therefore counts those that it has skipped, the kernels
// subtract that number, and so does the host when the state is next asked for.
//
// One number serves all the parameters only while the same ones are stepped, and a skipped step
// must not create state. In both cases the host waits.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim::detail {

/// What an optimizer has left to its device.
class Skipping {
 public:
  /// The last operands of the `*_update_unless` ops.
  struct Condition {
    Tensor skip, skipped;
  };
  /// Finds a state's step count, or gives null.
  using CountOf = int64_t* (*)(OptimizerParamState & state);

  /// Steps `optimizer` unless `skip`, a single float that is 0 or 1, is set.
  static void step_unless(Optimizer& optimizer, const Tensor& skip);

  /// Null unless `optimizer` is in such a step, and the flag has not been read.
  static Skipping* during_step(Optimizer& optimizer) {
    Skipping* const own = optimizer.skipping_.get();
    return own != nullptr && own->skip_.defined() ? own : nullptr;
  }
  /// Within such a step, what the updates on `device` depend on.
  static std::optional<Condition> condition(Optimizer& optimizer, Device device);
  /// The state, with counts that may include skipped steps.
  static Optimizer::StateMap& unsettled_state(Optimizer& optimizer) { return optimizer.state_; }

  /// Leaves the step of `params` to the device if it can, and otherwise reads the flag. Returns
  /// false if the step is then known to be skipped. `count_of` is null if states have no counts.
  bool begin_step(const Optimizer::StateMap& states, const std::vector<const Tensor*>& params,
                  bool has_new_buffers, CountOf count_of);

  /// Takes the skipped steps off the counts, and waits for the device if there may be any.
  void settle(const Optimizer::StateMap& states);

 private:
  /// The flag of the step under way.
  Tensor skip_;
  /// How many steps the counts of `counted_` are ahead by. Undefined if they are settled.
  Tensor skipped_;
  std::vector<void*> counted_;
  CountOf count_of_ = nullptr;
};

}  // namespace torch::optim::detail
