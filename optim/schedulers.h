#pragma once

#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// Changes the learning rates of an optimizer, which must outlive it. A subclass provides
/// `get_lrs`.
class LRScheduler {
 public:
  LRScheduler(Optimizer& optimizer) : optimizer_(optimizer) {}
  virtual ~LRScheduler() = default;

  /// Moves to the next rates. Call it after each epoch, or whatever else the schedule counts.
  void step();

 protected:
  /// The next learning rate of each parameter group.
  virtual std::vector<double> get_lrs() = 0;

  /// The present learning rate of each parameter group.
  std::vector<double> get_current_lrs() const;

  /// How many calls of `step` have finished.
  unsigned step_count_ = 0;

 private:
  Optimizer& optimizer_;
};

/// Multiplies the learning rates by `gamma` on every `step_size`-th step.
class StepLR : public LRScheduler {
 public:
  StepLR(Optimizer& optimizer, unsigned step_size, double gamma = 0.1);

 private:
  std::vector<double> get_lrs() override;

  unsigned step_size_;
  double gamma_;
};

}  // namespace torch::optim
