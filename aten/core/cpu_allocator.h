#pragma once

#include <cstddef>

#include "taper/aten/core/allocator.h"

namespace c10 {

/// Returns the caching CPU allocator. Its buffers are aligned to 64 bytes.
Allocator* GetDefaultCPUAllocator();

/// The cache of CPU buffers that lets a steady training step run without page faults.
namespace cpu_cache {

/// Counts buffers of about 1 KiB and more. Smaller ones come from per-thread pools.
struct Stats {
  size_t live_bytes = 0;
  size_t peak_live_bytes = 0;
  size_t cached_bytes = 0;
  size_t system_allocations = 0;
};

/// Returns the cache's current figures.
Stats stats();

/// Sets how many freed bytes are kept at most, 4 GiB by default.
void set_limit(size_t bytes);

/// Returns all cached buffers to the system and restarts the peak.
void empty_cache();

}  // namespace cpu_cache
}  // namespace c10
