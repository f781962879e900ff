#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "taper/aten/aten.h"
#include "taper/aten/core/overlap.h"

namespace {

namespace cache = c10::cpu_cache;

TEST(CpuAllocator, AlignsEverySizeAndGivesAllOfIt) {
  for (size_t bytes = 1; bytes < (8 << 20); bytes += bytes / 7 + 1) {
    const at::DataPtr buffer = at::GetCPUAllocator()->allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.get()) % 64, 0U);
    std::fill_n(static_cast<char*>(buffer.get()), bytes, 1);
  }
}

TEST(CpuAllocator, SteadyLoopAsksTheSystemForNothing) {
  if (!c10::pool::kCachesMemory) GTEST_SKIP() << "the caches are off under sanitizers";
  const auto step = [] { return (at::ones({300, 500}) * 2).sum(0); };
  step();
  const size_t before = cache::stats().system_allocations;
  for (int i = 0; i < 10; ++i) step();
  EXPECT_EQ(cache::stats().system_allocations, before);
}

TEST(CpuAllocator, CacheIsBoundedAndCanBeEmptied) {
  if (!c10::pool::kCachesMemory) GTEST_SKIP() << "the caches are off under sanitizers";
  cache::empty_cache();
  for (int64_t mebibytes = 1; mebibytes <= 64; ++mebibytes) at::empty({mebibytes << 18});
  EXPECT_LE(cache::stats().cached_bytes, 2 * cache::stats().peak_live_bytes + (32 << 20));
  cache::set_limit(1 << 20);
  EXPECT_LE(cache::stats().cached_bytes, size_t{1} << 20);
  cache::set_limit(size_t{4} << 30);
  at::empty({1 << 20});
  EXPECT_EQ(cache::stats().cached_bytes, size_t{4} << 20);
  cache::empty_cache();
  EXPECT_EQ(cache::stats().cached_bytes, 0U);
}

TEST(CpuAllocator, ImpossibleRequestThrows) {
  EXPECT_THROW(at::empty({int64_t{1} << 58}), c10::OutOfMemoryError);
  EXPECT_THROW(at::empty({int64_t{1} << 61}, at::kDouble), c10::Error);
}

TEST(CpuAllocator, TensorsOutliveTheirThread) {
  at::Tensor made_elsewhere;
  std::thread([&] { made_elsewhere = at::ones({4}) + 1; }).join();
  EXPECT_EQ(made_elsewhere.sum().item<float>(), 8);
  std::thread([&] { made_elsewhere.reset(); }).join();
}

TEST(WrapStorage, ChecksTheInvariants) {
  const at::Storage storage(24, at::GetCPUAllocator());
  EXPECT_EQ(at::wrap_storage(storage, at::kFloat, {{2, 2}, {3, 1}, 1}).numel(), 4);
  for (const at::Geometry& bad : std::vector<at::Geometry>{{{2, 2}, {3, 1}, 2},
                                                           {{2}, {1, 1}},
                                                           {{-1}, {1}},
                                                           {{2}, {-1}, 1},
                                                           {{2}, {1}, -1},
                                                           {{3}, {INT64_MAX}}}) {
    EXPECT_THROW(at::wrap_storage(storage, at::kFloat, bad), c10::Error);
  }
  EXPECT_THROW(at::wrap_storage({}, at::kFloat, {}), c10::Error);
}

TEST(Overlap, AgreesWithListingEveryOffset) {
  for (int code = 0; code < 27 * 343; ++code) {
    const int64_t sizes[] = {code % 3 + 1, code / 3 % 3 + 1, code / 9 % 3 + 1};
    const int64_t strides[] = {code / 27 % 7, code / 189 % 7, code / 1323};
    const int64_t count = sizes[0] * sizes[1] * sizes[2];
    std::set<int64_t> offsets;
    for (int64_t i = 0; i < count; ++i) {
      offsets.insert(i % sizes[0] * strides[0] + i / sizes[0] % sizes[1] * strides[1] +
                     i / sizes[0] / sizes[1] * strides[2]);
    }
    const bool distinct = std::ssize(offsets) == count;
    ASSERT_EQ(at::has_internal_overlap(sizes, strides), !distinct) << code;
    ASSERT_EQ(at::is_dense_in_some_order(sizes, strides),
              distinct && *offsets.rbegin() == count - 1)
        << code;
  }
}

TEST(ParallelFor, VisitsEachItemOnceAndCarriesExceptions) {
  const int threads = at::get_num_threads();
  at::set_num_threads(3);
  std::vector<int> visits(100);
  at::parallel_for(0, 10, 1, [&](int64_t begin, int64_t end) {
    at::parallel_for(begin * 10, end * 10, 1, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) ++visits[i];
    });
  });
  EXPECT_EQ(visits, std::vector<int>(100, 1));
  const auto fail_last = [](int64_t /*begin*/, int64_t end) {
    if (end == 100) throw std::runtime_error("last piece");
  };
  EXPECT_THROW(at::parallel_for(0, 100, 1, fail_last), std::runtime_error);
  EXPECT_THROW(at::set_num_threads(0), c10::Error);
  at::set_num_threads(threads);
}

}  // namespace
