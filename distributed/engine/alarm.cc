#include "taper/distributed/engine/alarm.h"

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "taper/aten/core/error.h"

namespace c10d::detail {
namespace {

using std::chrono::milliseconds;

// It is never destroyed, since its thread runs until the process ends.
struct Schedule {
  Schedule() { std::thread(&Schedule::watch, this).detach(); }

  static Schedule& get() {
    static auto* const schedule = new Schedule;
    return *schedule;
  }

  void watch() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return !alarms.empty(); });
      const Clock::time_point next = alarms.begin()->first;
      if (next <= Clock::now()) end_job(alarms.begin()->second);
      changed.wait_until(lock, next);
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::multimap<Clock::time_point, std::string> alarms;
};

}  // namespace

void check_timeout(const char* op, milliseconds timeout) {
  TORCH_CHECK_VALUE(timeout.count() > 0, op, ": the timeout is ", timeout.count(),
                    " ms but must be positive");
}

Clock::time_point deadline_after(milliseconds timeout) {
  return Clock::now() + std::min<milliseconds>(timeout, std::chrono::years(100));
}

std::string timeout_message(const std::string& what, milliseconds timeout) {
  return c10::str(what, " has timed out after ", std::chrono::duration<double>(timeout).count(),
                  " s; another rank is dead, stuck or late");
}

void end_job(const std::string& reason) {
  std::fprintf(stderr, "Ending the job: %s\n", reason.c_str());
  std::fflush(stdout);
  std::_Exit(EXIT_FAILURE);
}

Alarm::Alarm(const std::string& what, milliseconds timeout) {
  Schedule& schedule = Schedule::get();
  const std::lock_guard lock(schedule.mutex);
  entry_ = schedule.alarms.emplace(deadline_after(timeout), timeout_message(what, timeout));
  schedule.changed.notify_one();
}

Alarm::~Alarm() {
  Schedule& schedule = Schedule::get();
  const std::lock_guard lock(schedule.mutex);
  schedule.alarms.erase(entry_);
}

}  // namespace c10d::detail
