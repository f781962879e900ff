// Every dtype and direction is mapped to ascending unsigned keys, so one sort serves them all.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/reduction/lines.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/sorting/kernels.gen.h"

namespace at::cpu {
namespace {

constexpr int64_t kGrain = 2048;
// From this length on, counting digits beats comparing.
constexpr int64_t kMinRadixLength = 96;
// A heap is the quickest way to a few of many: under one in this many.
constexpr int64_t kHeapRatio = 32;

// The index breaks ties, which makes any sort of these stable.
struct Entry {
  auto operator<=>(const Entry&) const = default;

  uint64_t key;
  int64_t index;
};

template <class T>
uint64_t key_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(value) - static_cast<uint64_t>(std::numeric_limits<T>::min());
  } else {
    using Float = compute_t<T>;
    using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
    const Float x = value;
    if (std::isnan(x)) return std::numeric_limits<Bits>::max();
    // Magnitudes order as their bits do. Measuring them from the middle makes -0 equal to +0.
    constexpr Bits kMiddle = std::bit_cast<Bits>(Float{-0.0});
    const Bits magnitude = std::bit_cast<Bits>(std::abs(x));
    return x < 0 ? kMiddle - magnitude : kMiddle + magnitude;
  }
}

// Sorts by one byte of the key at a time, skipping those that are the same in all. It moves the
// entries between the two arrays, and returns the one that they end in.
Entry* radix_sort(Entry* entries, Entry* spare, int64_t count) {
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; ++i) varying |= entries[i].key ^ entries[0].key;
  for (int shift = 0; shift < 64; shift += 8) {
    const auto digit = [shift](uint64_t key) { return key >> shift & 0xff; };
    if (digit(varying) == 0) continue;
    int64_t next[256] = {};
    for (int64_t i = 0; i < count; ++i) ++next[digit(entries[i].key)];
    std::exclusive_scan(std::begin(next), std::end(next), next, int64_t{0});
    for (int64_t i = 0; i < count; ++i) spare[next[digit(entries[i].key)]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

// Returns the lowest `wanted` of `count` entries, in order. There is room for as many again.
const Entry* lowest(Entry* entries, int64_t count, int64_t wanted) {
  if (wanted == 1 || wanted < count / kHeapRatio) {
    std::partial_sort(entries, entries + wanted, entries + count);
  } else if (count < kMinRadixLength) {
    std::sort(entries, entries + count);
  } else {
    return radix_sort(entries, entries + count, count);
  }
  return entries;
}

// Fills each line of the outputs with the first elements of the input's line in sorted order.
void sort_lines(const char* op, const TensorBase& values, const TensorBase& indices,
                const TensorBase& self, int64_t dim, bool descending) {
  if (values.numel() == 0) return;
  const TensorBase input = dense(self, self.scalar_type());
  const Lines from(self.sizes(), dim), to(values.sizes(), dim);
  const uint64_t flip = descending ? ~uint64_t{0} : 0;
  parallel_for(0, from.count, from.grain(kGrain), [&](int64_t begin, int64_t end) {
    const Scratch<Entry> entries(2 * from.length);
    visit_storable(self.scalar_type(), op, [&]<class T>() {
      const T* x = input.const_data_ptr<T>();
      T* value = values.data_ptr<T>();
      int64_t* index = indices.data_ptr<int64_t>();
      for (int64_t line = begin; line < end; ++line) {
        const T* source = x + from.start(line);
        for (int64_t i = 0; i < from.length; ++i) {
          entries[i] = {key_of(source[i * from.step]) ^ flip, i};
        }
        const Entry* sorted = lowest(entries.data(), from.length, to.length);
        for (int64_t i = 0, at = to.start(line); i < to.length; ++i, at += to.step) {
          index[at] = sorted[i].index;
          value[at] = source[sorted[i].index * from.step];
        }
      }
    });
  });
}

}  // namespace

void sort(const TensorBase& values, const TensorBase& indices, const TensorBase& self, int64_t dim,
          bool descending) {
  sort_lines("sort", values, indices, self, dim, descending);
}

// `sorted = false` allows any order, and so allows this one.
void topk(const TensorBase& values, const TensorBase& indices, const TensorBase& self,
          int64_t /*k*/, int64_t dim, bool largest, bool /*sorted*/) {
  sort_lines("topk", values, indices, self, dim, largest);
}

}  // namespace at::cpu
