#include "taper/aten/core/parallel.h"

#include <omp.h>
#include <strings.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>

#include "taper/aten/core/error.h"

namespace at {
namespace {

// OpenMP ends the process when it cannot start a thread.
constexpr int kMaxThreads = 1024;

std::atomic<int>& thread_count() {
  static std::atomic<int> count{omp_get_max_threads()};
  return count;
}

using Clock = std::chrono::steady_clock;

// A team waits for its last member, and one that has lost its core is gone for a whole time slice,
// which is worth hundreds of small ops. So each calling thread keeps account of the time that its
// teams save. When they run up a loss, it halves them, for long enough to make the next try cheap.
class Crowding {
 public:
  int team_size(int threads, Clock::time_point now) {
    if (halvings_ > 0 && now >= next_try_) {
      --halvings_;
      next_try_ = now + pause_;
      balance_ = {};
    }
    return std::max(threads >> halvings_, 1);
  }

  void record(Clock::duration saved, Clock::time_point now) {
    balance_ = std::min(balance_ + saved, kMostCredit);
    if (balance_ > -kMostDebt || is_forbidden()) return;
    ++halvings_;
    pause_ = std::min(-balance_ * kPatience, kLongestPause);
    next_try_ = now + pause_;
    balance_ = {};
  }

 private:
  // Credit carries a team over a passing disturbance.
  static constexpr Clock::duration kMostCredit = std::chrono::milliseconds(10);
  static constexpr Clock::duration kMostDebt = std::chrono::milliseconds(2);
  static constexpr Clock::duration kLongestPause = std::chrono::seconds(1);
  static constexpr int kPatience = 50;

  // OpenMP's own switch for teams that are smaller than was asked.
  static bool is_forbidden() {
    static const char* const kSetting = std::getenv("OMP_DYNAMIC");
    return kSetting != nullptr && strcasecmp(kSetting, "false") == 0;
  }

  int halvings_ = 0;
  Clock::duration balance_{}, pause_{};
  Clock::time_point next_try_;
};

}  // namespace

void set_num_threads(int count) {
  TORCH_CHECK(count > 0 && count <= kMaxThreads,
              "set_num_threads: Expected positive number of threads, at most ", kMaxThreads,
              ", but got ", count);
  thread_count() = count;
  init_num_threads();
}

int get_num_threads() { return thread_count().load(std::memory_order_relaxed); }
void init_num_threads() { omp_set_num_threads(get_num_threads()); }
int get_thread_num() { return omp_get_thread_num(); }
bool in_parallel_region() { return omp_in_parallel() != 0; }

void detail::run_in_parallel(int64_t begin, int64_t end, int64_t grain,
                             function_ref<void(int64_t, int64_t)> body) {
  if (get_num_threads() == 1 || end - begin == 1 || in_parallel_region()) return body(begin, end);
  thread_local Crowding crowding;
  const Clock::time_point start = Clock::now();
  const int threads = crowding.team_size(get_num_threads(), start);
  if (threads == 1) return body(begin, end);

  const int64_t count = end - begin;
  const int64_t most_pieces = (count - 1) / std::max<int64_t>(grain, 1) + 1;
  std::exception_ptr failure;
  std::atomic_flag failed;
  Clock::rep worked = 0;
  // The team keeps its full size even for few pieces: libgomp ends the threads that a smaller
  // team leaves out, and starts them again for the next large one.
#pragma omp parallel num_threads(threads) reduction(+ : worked)
  {
    const Clock::time_point arrival = Clock::now();
    const int64_t pieces = std::min<int64_t>(most_pieces, omp_get_num_threads());
    const auto start_of = [&](int64_t piece) {
      return begin + piece * (count / pieces) + std::min(piece, count % pieces);
    };
    try {
      const int64_t piece = omp_get_thread_num();
      if (piece < pieces) body(start_of(piece), start_of(piece + 1));
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    worked += (Clock::now() - arrival).count();
  }
  const Clock::time_point finish = Clock::now();
  crowding.record(Clock::duration(worked) - (finish - start), finish);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace at
