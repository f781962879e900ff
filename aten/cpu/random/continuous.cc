// Uniform, normal and exponential values, in PyTorch's order. The generator is sequential, but the
// arithmetic on its output is vectorized.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <span>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/random/dense_output.h"
#include "taper/aten/cpu/random/kernels.gen.h"
#include "taper/aten/cpu/random/stream.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/random/continuous.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// Normal values are made in blocks: units i and i + 8 give values i and i + 8.
constexpr int64_t kNormalBlock = 16;

template <class T>
void units_to_uniform(T* values, int64_t count, T from, T to) {
  for (int64_t i = 0; i < count; i += Vec<T>::kLanes) {
    const Vec<T> value = mul_add(Vec<T>::load(values + i, count - i), to - from, from);
    where(value == to, from, value).store(values + i, count - i);
  }
}

void units_to_exponential(double* values, int64_t count, double rate) {
  for (int64_t i = 0; i < count; i += Vec<double>::kLanes) {
    (log1p(-Vec<double>::load(values + i, count - i)) / -rate).store(values + i, count - i);
  }
}

// The Box-Muller transform, on whole blocks.
template <class T>
void units_to_normal(T* values, int64_t blocks, T mean, T std) {
  constexpr int64_t kHalf = kNormalBlock / 2;
  constexpr int64_t kBatch = 16;
  // The halves of several blocks are gathered, since a vector may be wider than one half.
  std::array<T, kBatch * kHalf> low{}, high{};
  for (int64_t first = 0; first < blocks; first += kBatch) {
    T* batch = values + first * kNormalBlock;
    const int64_t count = std::min(blocks - first, kBatch) * kHalf;
    for (int64_t i = 0; i < count; i += kHalf) {
      std::memcpy(&low[i], batch + 2 * i, kHalf * sizeof(T));
      std::memcpy(&high[i], batch + 2 * i + kHalf, kHalf * sizeof(T));
    }
    for (int64_t i = 0; i < count; i += Vec<T>::kLanes) {
      const Vec<T> radius = sqrt(-2 * log(1 - Vec<T>::load(&low[i])));
      const Vec<T> angle = 2 * std::numbers::pi_v<T> * Vec<T>::load(&high[i]);
      mul_add(radius * cos(angle), std, mean).store(&low[i]);
      mul_add(radius * sin(angle), std, mean).store(&high[i]);
    }
    for (int64_t i = 0; i < count; i += kHalf) {
      std::memcpy(batch + 2 * i, &low[i], kHalf * sizeof(T));
      std::memcpy(batch + 2 * i + kHalf, &high[i], kHalf * sizeof(T));
    }
  }
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {
namespace {

using HWY_NAMESPACE::kNormalBlock;

HWY_EXPORT(units_to_exponential);

template <class Stored>
void draw_uniform(const TensorBase& out, RandomStream& stream, double from, double to) {
  using T = compute_t<Stored>;
  const auto low = static_cast<T>(from), high = static_cast<T>(to);
  write_tiles<T>(out, 0, out.numel(), [&](T* tile, int64_t, int64_t count) {
    stream.fill_units(tile, count);
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(units_to_uniform<T>)(tile, count, low, high);
  });
  if constexpr (is_reduced_floating_point_v<Stored>) {
    // Rounding to 16 bits may reach the excluded end once more.
    const uint16_t excluded = Stored(high).x, replacement = Stored(low).x;
    Stored* values = out.data_ptr<Stored>();
    for (Stored& value : std::span(values, out.numel()))
      value.x = value.x == excluded ? replacement : value.x;
  }
}

// Draws the `blocks` blocks that start at element `start`.
template <class T>
void draw_normal_blocks(const TensorBase& out, int64_t start, int64_t blocks, RandomStream& stream,
                        T mean, T std) {
  const auto transform = [=](T* values, int64_t count) {
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(units_to_normal<T>)(values, count, mean, std);
  };
  if (out.scalar_type() == CppTypeToScalarType<T>::value) {
    constexpr int64_t kGrain = 1 << 11;
    T* values = out.data_ptr<T>() + start;
    stream.fill_units(values, blocks * kNormalBlock);
    parallel_for(0, blocks, kGrain, [&](int64_t begin, int64_t end) {
      transform(values + begin * kNormalBlock, end - begin);
    });
  } else {
    write_tiles<T>(out, start, start + blocks * kNormalBlock, [&](T* tile, int64_t, int64_t count) {
      stream.fill_units(tile, count);
      transform(tile, count / kNormalBlock);
    });
  }
}

template <class T>
void draw_normal(const TensorBase& out, RandomStream& stream, T mean, T std) {
  const int64_t count = out.numel();
  draw_normal_blocks(out, 0, count / kNormalBlock, stream, mean, std);
  if (count % kNormalBlock == 0) return;
  // A last block ends at the last element, over values already drawn. In PyTorch's stream, float
  // and double have by then used up units for the remainder too, and the half types have not.
  if (!isReducedFloatingType(out.scalar_type())) {
    std::array<T, kNormalBlock> unused;
    stream.fill_units(unused.data(), count % kNormalBlock);
  }
  draw_normal_blocks(out, count - kNormalBlock, 1, stream, mean, std);
}

}  // namespace

void uniform(const TensorBase& out, const TensorBase& /*self*/, double from, double to,
             const std::optional<Generator>& generator) {
  RandomStream stream(generator);
  visit_dtype<float, double, Half, BFloat16>(
      out.scalar_type(), "uniform_", [&]<class T>() { draw_uniform<T>(out, stream, from, to); });
}

void normal(const TensorBase& out, const TensorBase& self, double mean, double std,
            const std::optional<Generator>& generator) {
  RandomStream stream(generator);
  if (out.numel() < kNormalBlock || !self.is_contiguous()) {
    return write_each(out, [&] { return std::fma(stream.standard_normal(), std, mean); });
  }
  visit_floating(compute_type(out.scalar_type()), "normal_", [&]<class T>() {
    draw_normal(out, stream, static_cast<T>(mean), static_cast<T>(std));
  });
}

void exponential(const TensorBase& out, const TensorBase& /*self*/, double lambd,
                 const std::optional<Generator>& generator) {
  RandomStream stream(generator);
  write_tiles<double>(out, 0, out.numel(), [&](double* tile, int64_t, int64_t count) {
    stream.fill_units(tile, count);
    HWY_DYNAMIC_DISPATCH(units_to_exponential)(tile, count, lambd);
  });
}

}  // namespace at::cpu
#endif
