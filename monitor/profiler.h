#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "taper/aten/core/arg.h"
#include "taper/aten/ops/observer.h"

namespace torch::monitor {

struct ProfilerOptions {
  /// A device to wait for around everything that is recorded, so that times are the device's and
  /// not those of queueing its work.
  TORCH_ARG(std::optional<Device>, synchronize);
};

/// Records the ops, the backward nodes and each `RECORD_USER_SCOPE` of the thread that makes it,
/// until it is stopped or destroyed.
class Profiler {
 public:
  struct Event {
    std::string name;
    at::Observer::Activity activity;
    /// The sizes of its tensor inputs, as in "[32, 784], [10, 784]".
    std::string shapes;
    /// In microseconds. Its own time leaves out the events within it.
    double start = 0, total_time = 0, self_time = 0;
    /// The memory of its results, unless they are views.
    size_t new_bytes = 0;
    /// What all CPU tensors of 1 KiB and more held at its end.
    size_t live_bytes = 0;
  };

  explicit Profiler(const ProfilerOptions& options = {});
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  void stop();

  /// In the order of their starts.
  const std::vector<Event>& events() const;

  /// The `rows` names with the most time of their own, and with `by_shapes` each set of shapes.
  std::string table(size_t rows = 20, bool by_shapes = false) const;

  /// Writes a trace for Perfetto or chrome://tracing.
  void export_chrome_trace(const std::string& path) const;

 private:
  class Recorder;

  std::shared_ptr<Recorder> recorder_;
};

}  // namespace torch::monitor
