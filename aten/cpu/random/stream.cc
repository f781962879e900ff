#include "taper/aten/cpu/random/stream.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace at::cpu {

void RandomStream::fill_units(double* out, int64_t count) {
  std::generate_n(out, count, [this] { return unit(); });
}

void RandomStream::fill_units(float* out, int64_t count) {
  const auto to_unit = [](uint32_t word) {
    return static_cast<float>(static_cast<int32_t>(word & 0xffffff)) * 0x1p-24f;
  };
  // A fixed count lets the compiler vectorize the conversion.
  constexpr int64_t kBlock = 128;
  std::array<uint32_t, kBlock> words;
  for (; count >= kBlock; count -= kBlock, out += kBlock) {
    engine_.fill(words.data(), kBlock);
    for (int64_t i = 0; i < kBlock; ++i) out[i] = to_unit(words[i]);
  }
  std::generate_n(out, count, [&] { return to_unit(engine_.random()); });
}

double RandomStream::standard_normal() {
  if (const auto spare = std::exchange(engine_.spare_normal(), std::nullopt)) return *spare;
  const double angle = 2 * std::numbers::pi * unit();
  const double radius = std::sqrt(-2 * std::log1p(-unit()));
  engine_.spare_normal() = radius * std::sin(angle);
  return radius * std::cos(angle);
}

}  // namespace at::cpu
