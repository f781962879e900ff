#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace torch::monitor {

/// A line on standard output that shows how far a job is. It prints nothing unless that is a
/// terminal.
class ProgressBar {
 public:
  /// Starts a job of `total` items.
  ProgressBar(const std::string& title, int64_t total);
  /// Ends the line, so that what is printed next starts on its own.
  ~ProgressBar();

  /// Counts items as done, and shows `status` after the bar. It draws at most ten times a second.
  void advance(int64_t count = 1, const std::string& status = {});

  /// How much of the job is done, from 0 to 1.
  double fraction() const;
  /// The items done in each second since the start.
  double rate() const;

 private:
  using Clock = std::chrono::steady_clock;
  class Line;

  int64_t total_;
  int64_t done_ = 0;
  Clock::time_point start_ = Clock::now();
  std::unique_ptr<Line> line_;  // Null without a terminal, and once the job is done.
};

}  // namespace torch::monitor
