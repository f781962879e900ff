#pragma once

#include <cstddef>

namespace c10::pool {

/// Whether freed memory is kept for reuse. Sanitizers need to see every block die.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kCachesMemory = false;
#else
inline constexpr bool kCachesMemory = true;
#endif

/// The largest request that is served from a free list.
inline constexpr size_t kMaxBytes = 1024;

/// Allocates like `operator new`, from a bounded free list of the calling thread.
void* allocate(size_t bytes);

/// Frees a block that any thread got from `allocate(bytes)`.
void deallocate(void* block, size_t bytes) noexcept;

}  // namespace c10::pool
