#include "taper/aten/core/parallel.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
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
  const int threads = get_num_threads();
  if (threads == 1 || end - begin == 1 || in_parallel_region()) return body(begin, end);

  const int64_t count = end - begin;
  const int64_t most_pieces = (count - 1) / std::max<int64_t>(grain, 1) + 1;
  std::exception_ptr failure;
  std::atomic_flag failed;
  // The team keeps its full size even for few pieces: libgomp ends the threads that a smaller
  // team leaves out, and starts them again for the next large one.
#pragma omp parallel num_threads(threads)
  {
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
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace at
