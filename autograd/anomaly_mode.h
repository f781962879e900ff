#pragma once

#include <atomic>

namespace torch::autograd {

/// While this is on, in any thread, ops remember where they were called, and an error in backward
/// says so. With `check_nan`, backward throws at the first NaN in a gradient and names the op that
/// made it. It is slow.
class AnomalyMode {
 public:
  static bool is_enabled() { return enabled_.load(std::memory_order_relaxed); }
  static bool should_check_nan() { return check_nan_.load(std::memory_order_relaxed); }
  static void set_enabled(bool enabled, bool check_nan = true);

 private:
  static std::atomic<bool> enabled_, check_nan_;
};

/// Turns anomaly mode on for as long as any such guard lives.
class DetectAnomalyGuard {
 public:
  explicit DetectAnomalyGuard(bool check_nan = true);
  ~DetectAnomalyGuard();
  DetectAnomalyGuard(const DetectAnomalyGuard&) = delete;
  DetectAnomalyGuard& operator=(const DetectAnomalyGuard&) = delete;

 private:
  bool previous_check_nan_;
};

}  // namespace torch::autograd
