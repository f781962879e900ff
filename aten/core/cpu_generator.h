#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "taper/aten/core/generator.h"

namespace at {

/// The CPU's generator: the 32-bit Mersenne Twister of Matsumoto and Nishimura, as in PyTorch.
class CPUGeneratorImpl final : public GeneratorImpl {
 public:
  /// Only the low 32 bits of `seed` affect the stream. A backend that draws its numbers on the host
  /// can name its own `device`.
  explicit CPUGeneratorImpl(uint64_t seed = default_rng_seed_val, Device device = kCPU);

  static DeviceType device_type() { return kCPU; }

  void set_current_seed(uint64_t seed) override;
  uint64_t current_seed() const override { return state_.seed; }
  std::shared_ptr<GeneratorImpl> clone() const override;
  std::vector<uint8_t> state() const override;
  void set_state(ArrayRef<uint8_t> bytes) override;

  /// The next word of the stream.
  uint32_t random() {
    if (state_.used == kWords) advance();
    return state_.output[state_.used++];
  }

  /// The next two words, the first of them in the high half.
  uint64_t random64() {
    const uint64_t high = random();
    return high << 32 | random();
  }

  /// Writes the next `count` words.
  void fill(uint32_t* words, int64_t count);

  /// Normal values come in pairs. This holds the second of a pair until it is asked for.
  std::optional<double>& spare_normal() { return state_.spare_normal; }

 private:
  static constexpr int kWords = 624;

  struct State {
    uint64_t seed = 0;
    std::array<uint32_t, kWords> recurrence{};
    /// `recurrence`, tempered.
    std::array<uint32_t, kWords> output{};
    int used = kWords;
    std::optional<double> spare_normal;
  };

  void advance();
  void temper();

  State state_;
};

}  // namespace at
