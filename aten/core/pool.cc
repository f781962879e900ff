#include "taper/aten/core/pool.h"

#include <array>
#include <memory>
#include <new>
#include <utility>

namespace c10::pool {
namespace {

constexpr size_t kStep = 16;
// Room for the graph of a typical training step, which is freed and rebuilt as a whole.
constexpr size_t kMaxBytesPerList = size_t{1} << 20;

constexpr size_t rounded(size_t bytes) { return bytes == 0 ? kStep : (bytes + kStep - 1) & -kStep; }

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* head = nullptr;
  size_t bytes = 0;
};

using FreeLists = std::array<FreeList, kMaxBytes / kStep + 1>;

// A plain pointer costs one load, where an object with a destructor would cost a guard as well.
[[gnu::tls_model("initial-exec")]] thread_local FreeLists* lists = nullptr;

class ThreadLists {
 public:
  ThreadLists() { lists = lists_.get(); }
  ~ThreadLists() {
    lists = nullptr;
    for (FreeList& list : *lists_) {
      while (list.head) ::operator delete(std::exchange(list.head, list.head->next));
    }
  }

 private:
  // Initial-exec variables make `dlopen` fit all of the library's thread-local data into a reserve
  // of about 1.6 KiB, which other libraries share.
  std::unique_ptr<FreeLists> lists_ = std::make_unique<FreeLists>();
};

// Runs at most once per thread, so blocks freed during a thread's exit go straight to the system.
[[gnu::noinline]] void open_lists() { [[maybe_unused]] thread_local const ThreadLists owner; }

}  // namespace

void* allocate(size_t bytes) {
  if (!kCachesMemory || bytes > kMaxBytes) return ::operator new(bytes);
  bytes = rounded(bytes);
  if (!lists) [[unlikely]] {
    open_lists();
  } else if (FreeList& list = (*lists)[bytes / kStep]; list.head) [[likely]] {
    list.bytes -= bytes;
    return std::exchange(list.head, list.head->next);
  }
  return ::operator new(bytes);
}

void deallocate(void* block, size_t bytes) noexcept {
  if (kCachesMemory && bytes <= kMaxBytes && lists) [[likely]] {
    bytes = rounded(bytes);
    if (FreeList& list = (*lists)[bytes / kStep]; list.bytes < kMaxBytesPerList) [[likely]] {
      list.bytes += bytes;
      list.head = new (block) FreeBlock{list.head};
      return;
    }
  }
  ::operator delete(block);
}

}  // namespace c10::pool
