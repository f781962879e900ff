// Prints what this machine can do at best: float operations a second by fused multiply-adds, and
// bytes read and written a second by copies within a working set of the given size.
//
//   limits [--threads N] [--bytes N]
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/limits.cc"
#include <hwy/foreach_target.h>

// Highway comes after its targets.
#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <hwy/highway.h>
#include <torch/torch.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace limits::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Keeps the multiply-add units full, and returns how many float operations that took.
double multiply_add(int64_t rounds, volatile float* sink) {
  constexpr int kChains = 12;  // More than the units times their latency, on any processor.
  const hn::ScalableTag<float> d;
  const auto factor = hn::Set(d, *sink), term = hn::Set(d, 1);
  hn::Vec<decltype(d)> chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = hn::Iota(d, i);
  for (int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, factor, term);
  }
#pragma GCC unroll 12
  for (const auto& chain : chains) *sink = hn::GetLane(chain);
  return 2.0 * kChains * static_cast<double>(rounds * hn::Lanes(d));
}

/// Copies whole vectors. For some sizes this beats `memcpy`, which then goes around the cache.
void copy_vectors(float* to, const float* from, int64_t count) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::Neg(hn::LoadU(d, from + i)), d, to + i);
  }
}

}  // namespace limits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ABSL_FLAG(int, threads, 1, "How many threads share the work");
ABSL_FLAG(int64_t, bytes, 1 << 30, "The size of a copy's source and destination together");

namespace limits {

HWY_EXPORT(multiply_add);
HWY_EXPORT(copy_vectors);

/// The best rate, over a third of a second, of `work(thread)` on every thread at once.
double rate_of(c10::function_ref<double(int64_t)> work) {
  using Clock = std::chrono::steady_clock;
  const int threads = torch::get_num_threads();
  double best = 0;
  for (const auto stop = Clock::now() + std::chrono::milliseconds(300); Clock::now() < stop;) {
    const auto start = Clock::now();
    std::atomic<double> amount = 0;
    at::parallel_for(0, threads, 1, [&](int64_t first, int64_t last) {
      for (int64_t thread = first; thread < last; ++thread) amount += work(thread);
    });
    best = std::max(best, amount / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

double flops() {
  return rate_of([](int64_t) {
    volatile float sink = 0.5;
    return HWY_DYNAMIC_DISPATCH(multiply_add)(1 << 18, &sink);
  });
}

double bandwidth(int64_t bytes) {
  const int64_t count = std::max<int64_t>(bytes / 8 / torch::get_num_threads() / 64, 1) * 64;
  const int64_t repeats = (1 << 20) / count + 1;
  const torch::Tensor buffers = torch::ones({torch::get_num_threads(), 2, count});
  const auto rate_by = [&](void (*copy)(float*, const float*, int64_t)) {
    return rate_of([&](int64_t thread) {
      float* const from = buffers.data_ptr<float>() + 2 * thread * count;
      for (int64_t i = 0; i < repeats; ++i) copy(from + count, from, count);
      return 8.0 * static_cast<double>(count * repeats);
    });
  };
  return std::max(rate_by(HWY_DYNAMIC_POINTER(copy_vectors)),
                  rate_by([](float* to, const float* from, int64_t floats) {
                    std::memcpy(to, from, floats * sizeof(float));
                  }));
}

}  // namespace limits

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  torch::set_num_threads(absl::GetFlag(FLAGS_threads));
  std::printf("%.4g %.4g\n", limits::flops(), limits::bandwidth(absl::GetFlag(FLAGS_bytes)));
}
#endif
