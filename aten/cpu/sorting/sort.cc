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
    // This negates without a branch, which the signs of real data would defeat.
    const Bits sign = -(std::bit_cast<Bits>(x) / kMiddle);
    return kMiddle + ((magnitude ^ sign) - sign);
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

// Returns the key of this rank, and how many equal ones precede it. It narrows the candidates by a
// digit at a time, from the top, which has no branch to mispredict and no bad case.
std::pair<uint64_t, int64_t> select(uint64_t* keys, int64_t count, int64_t rank) {
  while (true) {
    uint64_t varying = 0;
    for (int64_t i = 0; i < count; ++i) varying |= keys[i] ^ keys[0];
    if (varying == 0) return {keys[0], rank};
    const int width = std::min(8, static_cast<int>(std::bit_width(static_cast<uint64_t>(count))));
    const int shift = std::max(0, static_cast<int>(std::bit_width(varying)) - width);
    const auto digit = [=](uint64_t key) { return key >> shift & ((1 << width) - 1); };
    int64_t counts[256];
    std::fill_n(counts, 1 << width, 0);
    for (int64_t i = 0; i < count; ++i) ++counts[digit(keys[i])];
    uint64_t chosen = 0;
    while (rank >= counts[chosen]) rank -= counts[chosen++];
    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t key = keys[i];
      keys[kept] = key;
      kept += digit(key) == chosen ? 1 : 0;
    }
    count = kept;
  }
}

}  // namespace

void find_ranks(const TensorBase& result, const TensorBase& self, int64_t dim,
                const TensorBase& ranks) {
  if (result.numel() == 0) return;
  const TensorBase input = dense(self, self.scalar_type()), wanted = dense(ranks, kLong);
  const Lines lines(self.sizes(), dim);
  parallel_for(0, lines.count, lines.grain(4 * kGrain), [&](int64_t begin, int64_t end) {
    const Scratch<uint64_t> keys(lines.length), candidates(lines.length);
    for (int64_t line = begin; line < end; ++line) {
      visit_storable(self.scalar_type(), "kthvalue", [&]<class T>() {
        const T* source = input.const_data_ptr<T>() + lines.start(line);
        for (int64_t i = 0; i < lines.length; ++i) keys[i] = key_of(source[i * lines.step]);
      });
      std::copy_n(keys.data(), lines.length, candidates.data());
      auto [key, ties] =
          select(candidates.data(), lines.length, wanted.const_data_ptr<int64_t>()[line]);
      int64_t index = 0;
      while (keys[index] != key || ties-- > 0) ++index;
      result.data_ptr<int64_t>()[line] = index;
    }
  });
}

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
