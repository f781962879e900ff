#include "taper/aten/core/cpu_allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>

#include "taper/aten/core/error.h"
#include "taper/aten/core/pool.h"

namespace c10 {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kMaxRequest = size_t{1} << 56;

void* system_allocate(size_t bytes) {
  // Huge pages cut both the faults of first touch and the TLB misses of strided access.
  const bool huge = pool::kCachesMemory && bytes >= kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? kHugePage : kAlignment, bytes) != 0) return nullptr;
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

// Eight size classes per doubling waste at most an eighth of a buffer.
struct SizeClass {
  static constexpr int kCount = 8 * 64;

  explicit SizeClass(size_t request) {
    const int shift = static_cast<int>(std::bit_width(request - 1)) - 4;
    const size_t steps = ((request - 1) >> shift) + 1;
    index = 8 * shift + static_cast<int>(steps) - 9;
    bytes = steps << shift;
  }

  int index;
  size_t bytes;
};

class BlockCache {
 public:
  struct Block;
  using Blocks = std::list<Block>;

  // A block's list node is spliced between `live_` and `idle_`, so reuse allocates nothing.
  struct Block {
    void* data;
    SizeClass size;
    uint64_t freed_at = 0;
    Blocks::iterator position{};
  };

  // Never destroyed: tensors with static lifetime are freed after any destructor would have run.
  static BlockCache& instance() {
    static auto* const cache = new BlockCache;
    return *cache;
  }

  Block& take(size_t request) {
    const SizeClass size(request);
    const std::lock_guard lock(mutex_);
    if (Blocks& idle = idle_[size.index]; !idle.empty()) {
      // The most recently freed block is the likeliest to be in the processor's cache.
      live_.splice(live_.begin(), idle, idle.begin());
      stats_.cached_bytes -= size.bytes;
    } else {
      live_.push_front({fresh_buffer(size.bytes), size});
      live_.front().position = live_.begin();
    }
    stats_.live_bytes += size.bytes;
    stats_.peak_live_bytes = std::max(stats_.peak_live_bytes, stats_.live_bytes);
    return live_.front();
  }

  void give_back(Block& block) {
    const std::lock_guard lock(mutex_);
    Blocks& idle = idle_[block.size.index];
    idle.splice(idle.begin(), live_, block.position);
    block.freed_at = ++clock_;
    stats_.live_bytes -= block.size.bytes;
    stats_.cached_bytes += block.size.bytes;
    trim_to(limit_);
  }

  cpu_cache::Stats stats() {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  void set_limit(size_t bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
    trim_to(limit_);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    trim_to(0);
    stats_.peak_live_bytes = stats_.live_bytes;
  }

 private:
  void* fresh_buffer(size_t bytes) {
    // When shapes keep changing, blocks of sizes no longer in use make way for the new ones.
    constexpr size_t kSlack = size_t{32} << 20;
    const size_t live = stats_.live_bytes + bytes;
    trim_to(2 * std::max(stats_.peak_live_bytes, live) + kSlack - live);
    void* data = system_allocate(bytes);
    if (!data) {
      trim_to(0);
      data = system_allocate(bytes);
    }
    TORCH_CHECK_WITH(OutOfMemoryError, data, "CPU out of memory: can't allocate memory for ", bytes,
                     " bytes beside the ", stats_.live_bytes, " that tensors hold");
    ++stats_.system_allocations;
    return data;
  }

  // Frees the longest-idle blocks first.
  void trim_to(size_t bytes) {
    while (stats_.cached_bytes > bytes) {
      Blocks& idle = *std::ranges::min_element(idle_, {}, [](const Blocks& blocks) {
        return blocks.empty() ? UINT64_MAX : blocks.back().freed_at;
      });
      stats_.cached_bytes -= idle.back().size.bytes;
      std::free(idle.back().data);
      idle.pop_back();
    }
  }

  std::mutex mutex_;
  Blocks live_;
  std::array<Blocks, SizeClass::kCount> idle_;
  cpu_cache::Stats stats_;
  size_t limit_ = size_t{4} << 30;
  uint64_t clock_ = 0;
};

class CpuAllocator final : public Allocator {
 public:
  DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return {};
    TORCH_CHECK_WITH(OutOfMemoryError, bytes <= kMaxRequest,
                     "CPU out of memory: can't allocate memory for ", bytes, " bytes");
    if (!pool::kCachesMemory) return uncached(bytes);
    return bytes + kAlignment <= pool::kMaxBytes ? pooled(bytes) : cached(bytes);
  }

  void copy_data(void* dest, const void* src, size_t bytes) const override {
    if (bytes > 0) std::memcpy(dest, src, bytes);
  }

 private:
  static DataPtr uncached(size_t bytes) {
    void* data = system_allocate(bytes);
    TORCH_CHECK_WITH(OutOfMemoryError, data, "CPU out of memory: can't allocate memory for ", bytes,
                     " bytes");
    return {data, data, std::free, DeviceType::CPU};
  }

  // The padding that aligns the data also holds the block's size.
  static DataPtr pooled(size_t bytes) {
    auto* header = new (pool::allocate(bytes + kAlignment)) size_t(bytes + kAlignment);
    const size_t padding = kAlignment - reinterpret_cast<uintptr_t>(header) % kAlignment;
    const auto release = [](void* block) { pool::deallocate(block, *static_cast<size_t*>(block)); };
    return {reinterpret_cast<char*>(header) + padding, header, release, DeviceType::CPU};
  }

  static DataPtr cached(size_t bytes) {
    BlockCache::Block& block = BlockCache::instance().take(bytes);
    const auto release = [](void* context) {
      BlockCache::instance().give_back(*static_cast<BlockCache::Block*>(context));
    };
    return {block.data, &block, release, DeviceType::CPU};
  }
};

}  // namespace

Allocator* GetDefaultCPUAllocator() {
  static auto* const allocator = new CpuAllocator;
  return allocator;
}

cpu_cache::Stats cpu_cache::stats() { return BlockCache::instance().stats(); }
void cpu_cache::set_limit(size_t bytes) { BlockCache::instance().set_limit(bytes); }
void cpu_cache::empty_cache() { BlockCache::instance().clear(); }

}  // namespace c10
