#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/matmul/gemm.h"
#include "taper/aten/cpu/scratch.h"

namespace at::cpu {

/// Sets `sums[j]` to the sum of column `j`.
template <class T>
void sum_rows(T* sums, Matrix<const T> terms) {
  const T one = 1;
  gemm<T>({.c = row_major(sums, 1, terms.cols), .a = {&one, 1, terms.rows, 0, 0}, .b = terms});
}

/// An array that receives many terms in turn. A float loses digits over a long run of additions,
/// so the array's values move to doubles every so often.
template <class T>
class RunningSum {
 public:
  RunningSum(T* sums, int64_t size) : sums_(sums), size_(size) {}

  /// Announces a term, and returns the `beta` of the `gemm` that adds it to the array.
  T next_beta() {
    if (std::is_same_v<T, float> && terms_ == kLongestRun) set_aside();
    return terms_++ == 0 ? 0 : 1;
  }

  /// Leaves the sum of all the terms in the array.
  void finish() {
    if (!earlier_.data()) return;
    set_aside();
    for (int64_t i = 0; i < size_; ++i) sums_[i] = static_cast<T>(earlier_[i]);
  }

 private:
  static constexpr int64_t kLongestRun = 128;

  void set_aside() {
    if (!earlier_.data()) {
      earlier_ = Scratch<double>(size_);
      std::fill_n(earlier_.data(), size_, 0.0);
    }
    for (int64_t i = 0; i < size_; ++i) earlier_[i] += static_cast<double>(sums_[i]);
    terms_ = 0;
  }

  T* sums_;
  int64_t size_;
  int64_t terms_ = 0;
  Scratch<double> earlier_;
};

/// Sums arrays of `size` elements over `count` items, in parallel.
///
/// `sum_chunk(begin, end, partial)` stores the sum for a range of items. The ranges, about
/// `wanted_chunks` of them, do not depend on the number of threads, and so neither does `total`.
/// If `total` is null, so is every `partial`.
template <class T, class SumChunk>
void chunked_sum(T* total, int64_t size, int64_t count, int64_t wanted_chunks, SumChunk sum_chunk) {
  if (!total) {
    return parallel_for(0, count, 1,
                        [&](int64_t begin, int64_t end) { sum_chunk(begin, end, total); });
  }
  constexpr int64_t kMaxChunks = 64;
  constexpr int64_t kMaxPartialElements = 1 << 24;
  const int64_t limit = std::min({count, kMaxChunks, kMaxPartialElements / size});
  // A power of two divides evenly among the usual numbers of threads.
  const auto chunks = static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(1, std::min(wanted_chunks, limit)))));
  if (chunks == 1) return sum_chunk(0, count, total);

  Scratch<T> partials(chunks * size);
  parallel_for(0, chunks, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      sum_chunk(count * i / chunks, count * (i + 1) / chunks, partials.data() + i * size);
    }
  });
  sum_rows<T>(total, row_major(partials.data(), chunks, size));
}

}  // namespace at::cpu
