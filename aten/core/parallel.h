#pragma once

#include <cstdint>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/core/namespaces.h"

namespace at {

/// Sets how many threads an op may use, for the whole process.
void set_num_threads(int count);

/// How many threads an op may use. The default is OpenMP's, which `OMP_NUM_THREADS` sets.
int get_num_threads();

/// Applies that count to the calling thread, for libraries that ask OpenMP themselves.
void init_num_threads();

/// The calling thread's index within the current `parallel_for`, or 0 outside one.
int get_thread_num();

/// Whether the caller is inside a `parallel_for` that uses several threads.
bool in_parallel_region();

namespace detail {
void run_in_parallel(int64_t begin, int64_t end, int64_t grain,
                     function_ref<void(int64_t, int64_t)> body);
}  // namespace detail

/// Calls `body(first, last)` on one piece of [begin, end) per thread, using at most one thread per
/// `grain` items. An exception reaches the caller, and a nested call runs on its own thread alone.
template <class Body>
void parallel_for(int64_t begin, int64_t end, int64_t grain, const Body& body) {
  if (begin >= end) return;
  if (end - begin <= grain) {
    body(begin, end);
  } else {
    detail::run_in_parallel(begin, end, grain, body);
  }
}

}  // namespace at
