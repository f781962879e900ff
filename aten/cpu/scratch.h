#pragma once

#include <cstdint>
#include <type_traits>

#include "taper/aten/core/allocator.h"
#include "taper/aten/core/error.h"
#include "taper/aten/core/namespaces.h"

namespace at::cpu {

/// Uninitialized working memory for a kernel, aligned to 64 bytes, from the caching allocator.
template <class T>
class Scratch {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Scratch() = default;
  explicit Scratch(int64_t count) {
    size_t bytes = 0;
    const bool overflows = __builtin_mul_overflow(count, sizeof(T), &bytes);
    TORCH_CHECK(!overflows, "a kernel cannot have ", count, " elements of working memory");
    memory_ = GetCPUAllocator()->allocate(bytes);
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
  DataPtr memory_;
};

}  // namespace at::cpu
