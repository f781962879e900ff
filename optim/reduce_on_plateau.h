#pragma once

#include <cstdint>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// Lowers the learning rates of an optimizer, which must outlive it, when a metric stops improving.
class ReduceLROnPlateauScheduler {
 public:
  /// Whether a lower or a higher metric is better.
  enum SchedulerMode { min, max };
  /// Whether `threshold` is a share of the best metric, or an amount.
  enum ThresholdMode { rel, abs };

  /// Multiplies the rates by `factor` after more than `patience` steps in a row that do not beat
  /// the best metric by `threshold`, and then overlooks `cooldown` steps. It stops at `min_lr`,
  /// one for all groups or one for each, and makes no change of `eps` or less.
  ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode = min, float factor = 0.1,
                             int patience = 10, double threshold = 1e-4,
                             ThresholdMode threshold_mode = rel, int cooldown = 0,
                             const std::vector<float>& min_lr = {}, double eps = 1e-8,
                             bool verbose = false);
  virtual ~ReduceLROnPlateauScheduler() = default;

  /// Takes the latest metric, usually the validation loss of an epoch.
  void step(float metric);

  /// The present learning rate of each parameter group.
  std::vector<double> get_last_lr() const;

  /// Saves and loads the best metric and the counts. The settings are the constructor's.
  void save(torch::serialize::OutputArchive& archive) const;
  void load(torch::serialize::InputArchive& archive);

 private:
  bool beats_best(float metric) const;
  double floor_of(size_t group) const;
  void reduce();

  Optimizer& optimizer_;
  SchedulerMode mode_;
  float factor_;
  int patience_;
  double threshold_;
  ThresholdMode threshold_mode_;
  int cooldown_;
  std::vector<float> min_lrs_;
  double eps_;
  bool verbose_;

  float best_;
  int64_t steps_ = 0;
  int64_t bad_steps_ = 0;
  int cooldown_left_ = 0;
};

}  // namespace torch::optim
