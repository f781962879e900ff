#include "taper/aten/cpu/random/stream.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace at::cpu {
namespace {

float to_unit(uint32_t word) {
  return static_cast<float>(static_cast<int32_t>(word & 0xffffff)) * 0x1p-24f;
}

double to_unit(uint32_t high, uint32_t low) {
  // Each part is a positive int, which every instruction set converts in vectors.
  const auto upper = static_cast<int32_t>((high & 0x1fffff) << 1 | low >> 31);
  const auto lower = static_cast<int32_t>(low & 0x7fffffff);
  return upper * 0x1p-22 + lower * 0x1p-53;
}

// Words are fetched for this many values at a time. A fixed count lets the compiler vectorize.
constexpr int64_t kBlock = 128;

}  // namespace

double RandomStream::unit() {
  const uint32_t high = engine_.random();
  return to_unit(high, engine_.random());
}

void RandomStream::fill_units(double* out, int64_t count) {
  std::array<uint32_t, 2 * kBlock> words;
  for (; count >= kBlock; count -= kBlock, out += kBlock) {
    engine_.fill(words.data(), words.size());
    for (int64_t i = 0; i < kBlock; ++i) out[i] = to_unit(words[2 * i], words[2 * i + 1]);
  }
  std::generate_n(out, count, [this] { return unit(); });
}

void RandomStream::fill_units(float* out, int64_t count) {
  std::array<uint32_t, kBlock> words;
  for (; count >= kBlock; count -= kBlock, out += kBlock) {
    engine_.fill(words.data(), words.size());
    for (int64_t i = 0; i < kBlock; ++i) out[i] = to_unit(words[i]);
  }
  std::generate_n(out, count, [this] { return to_unit(engine_.random()); });
}

double RandomStream::standard_normal() {
  if (const auto spare = std::exchange(engine_.spare_normal(), std::nullopt)) return *spare;
  const double angle = 2 * std::numbers::pi * unit();
  const double radius = std::sqrt(-2 * std::log1p(-unit()));
  engine_.spare_normal() = radius * std::sin(angle);
  return radius * std::cos(angle);
}

}  // namespace at::cpu
