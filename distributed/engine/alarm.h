// Deadlines, and the end of a job in which a rank waits where no exception can reach it.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace c10d::detail {

using Clock = std::chrono::steady_clock;

/// Throws unless `timeout` is positive.
void check_timeout(const char* op, std::chrono::milliseconds timeout);
/// Takes any timeout without overflow.
Clock::time_point deadline_after(std::chrono::milliseconds timeout);
/// Says that `what` has waited too long for other ranks.
std::string timeout_message(const std::string& what, std::chrono::milliseconds timeout);

/// Prints the reason and exits with status 1, upon which the launcher ends the other ranks.
[[noreturn]] void end_job(const std::string& reason);

/// Ends the job unless it is destroyed in time.
class Alarm {
 public:
  Alarm(const std::string& what, std::chrono::milliseconds timeout);
  ~Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

 private:
  std::multimap<Clock::time_point, std::string>::iterator entry_;
};

}  // namespace c10d::detail
