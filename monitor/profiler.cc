#include "taper/monitor/profiler.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <chrono>

#include "taper/aten/core/context.h"
#include "taper/aten/core/cpu_allocator.h"
#include "taper/aten/core/device_guard.h"

namespace torch::monitor {
namespace {

// An optimizer's update has thousands.
std::string shapes_of(ArrayRef<TensorList> inputs) {
  constexpr size_t kMostPerList = 4;
  std::string text;
  for (const TensorList list : inputs) {
    for (size_t i = 0; i < list.size() && i <= kMostPerList; ++i) {
      if (!list[i].defined()) continue;
      absl::StrAppend(&text, text.empty() ? "" : ", ",
                      i < kMostPerList ? "[" + absl::StrJoin(list[i].sizes(), ", ") + "]" : "...");
    }
  }
  return text;
}

}  // namespace

// Its own work is taken off the clock, or that would be most of a small op's parent's time.
class Profiler::Recorder final : public at::Observer {
 public:
  explicit Recorder(std::optional<Device> device) : device_(device) {}

  size_t begin(Activity activity, std::string_view name, ArrayRef<TensorList> inputs) override {
    wait_for_device();
    const Clock::time_point paused = Clock::now();
    open_.push_back(events.size());
    events.push_back({std::string(name), activity, shapes_of(inputs), since_origin(paused)});
    origin_ += Clock::now() - paused;
    return open_.back();
  }

  void end(size_t id, size_t new_bytes) override {
    if (open_.empty() || open_.back() < id) return;
    events[id].new_bytes = new_bytes;
    end_from(id);
  }

  // Ends the events from `id` on that are still open.
  void end_from(size_t id) {
    const Clock::time_point paused = Clock::now();
    for (; !open_.empty() && open_.back() >= id; open_.pop_back()) {
      Event& event = events[open_.back()];
      event.total_time = since_origin(paused) - event.start;
      event.self_time += event.total_time;
      event.live_bytes = c10::cpu_cache::stats().live_bytes;
      if (open_.size() > 1) events[open_[open_.size() - 2]].self_time -= event.total_time;
    }
    origin_ += Clock::now() - paused;
  }

  void wait_for_device() const override {
    if (device_) c10::device_runtime(device_->type())->synchronize(device_->index());
  }

  std::vector<Event> events;

 private:
  using Clock = std::chrono::steady_clock;

  double since_origin(Clock::time_point time) const {
    return std::chrono::duration<double, std::micro>(time - origin_).count();
  }

  std::optional<Device> device_;
  Clock::time_point origin_ = Clock::now();
  std::vector<size_t> open_;
};

Profiler::Profiler(const ProfilerOptions& options) {
  TORCH_CHECK(at::observer() == nullptr, "Profiler: another is recording this thread; stop it");
  std::optional<Device> device;
  if (options.synchronize() && !options.synchronize()->is_cpu()) {
    device = DeviceGuard(*options.synchronize()).current_device();
  }
  recorder_ = std::make_shared<Recorder>(device);
  at::set_observer(recorder_);
}

Profiler::~Profiler() { stop(); }

void Profiler::stop() {
  if (at::observer() != recorder_) return;
  at::set_observer(nullptr);
  recorder_->end_from(0);
}

const std::vector<Profiler::Event>& Profiler::events() const {
  TORCH_CHECK(at::observer() != recorder_, "Profiler: it is still recording; call stop() first");
  return recorder_->events;
}

}  // namespace torch::monitor
