#include "taper/monitor/progress_bar.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <algorithm>
#include <indicators/progress_bar.hpp>
#include <iostream>

#include "taper/aten/core/error.h"

namespace torch::monitor {
namespace {

// A terminal would obey these.
std::string without_controls(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

}  // namespace

class ProgressBar::Line {
 public:
  Line(const std::string& title, int64_t total) {
    bar_.set_option(indicators::option::PrefixText{without_controls(title) + ' '});
    bar_.set_option(indicators::option::BarWidth{30});
    bar_.set_option(indicators::option::MaxProgress{total});
  }

  ~Line() {
    if (drawn_at_ != Clock::time_point() && !bar_.is_completed()) std::cout << std::endl;
  }

  void draw(int64_t done, const std::string& status, bool is_last) {
    using namespace std::chrono_literals;
    if (!is_last && Clock::now() < drawn_at_ + 100ms) return;
    drawn_at_ = Clock::now();
    bar_.set_option(indicators::option::PostfixText{without_controls(status)});
    bar_.set_progress(done);
  }

 private:
  indicators::ProgressBar bar_;
  Clock::time_point drawn_at_;
};

ProgressBar::ProgressBar(const std::string& title, int64_t total) : total_(total) {
  TORCH_CHECK_VALUE(total >= 0, "ProgressBar: the total is ", total, " but must not be negative");
  if (total > 0 && isatty(STDOUT_FILENO) != 0) line_ = std::make_unique<Line>(title, total);
}

ProgressBar::~ProgressBar() = default;

void ProgressBar::advance(int64_t count, const std::string& status) {
  TORCH_CHECK_VALUE(count >= 0, "ProgressBar: the count is ", count, " but must not be negative");
  done_ += std::min(count, total_ - done_);
  if (line_) line_->draw(done_, status, done_ == total_);
  if (done_ == total_) line_.reset();
}

double ProgressBar::fraction() const {
  return total_ == 0 ? 1 : static_cast<double>(done_) / static_cast<double>(total_);
}

double ProgressBar::rate() const {
  const std::chrono::duration<double> elapsed = Clock::now() - start_;
  return done_ == 0 ? 0 : static_cast<double>(done_) / elapsed.count();
}

}  // namespace torch::monitor
