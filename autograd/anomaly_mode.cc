#include "taper/autograd/anomaly_mode.h"

#include <mutex>

namespace torch::autograd {
namespace {

// Guards on different threads need not end in the reverse order of their beginning.
constinit std::mutex guards_mutex;
constinit int live_guards = 0;
constinit bool enabled_without_guards = false;

}  // namespace

constinit std::atomic<bool> AnomalyMode::enabled_{false}, AnomalyMode::check_nan_{true};

void AnomalyMode::set_enabled(bool enabled, bool check_nan) {
  enabled_ = enabled;
  check_nan_ = check_nan;
}

DetectAnomalyGuard::DetectAnomalyGuard(bool check_nan) {
  const std::lock_guard lock(guards_mutex);
  if (live_guards++ == 0) enabled_without_guards = AnomalyMode::is_enabled();
  previous_check_nan_ = AnomalyMode::should_check_nan();
  AnomalyMode::set_enabled(true, check_nan);
}

DetectAnomalyGuard::~DetectAnomalyGuard() {
  const std::lock_guard lock(guards_mutex);
  AnomalyMode::set_enabled(--live_guards > 0 || enabled_without_guards, previous_check_nan_);
}

}  // namespace torch::autograd
