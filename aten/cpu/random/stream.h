#pragma once

#include <cstdint>
#include <optional>

#include "taper/aten/core/cpu_generator.h"
#include "taper/aten/core/replay.h"

namespace at::cpu {

/// Exclusive use of a CPU generator, the default one if none is given, for the length of a kernel.
class RandomStream {
 public:
  explicit RandomStream(const std::optional<Generator>& generator = std::nullopt)
      : draw_(generator && generator->defined() ? *generator
                                                : at::detail::getDefaultCPUGenerator()),
        engine_(*draw_.generator().get<CPUGeneratorImpl>()) {}

  CPUGeneratorImpl& engine() { return engine_; }

  /// One value in [0, 1), from the low 53 bits of two words.
  double unit();

  /// Writes `count` values of `unit()`.
  void fill_units(double* out, int64_t count);
  /// Writes `count` values in [0, 1), each from the low 24 bits of one word.
  void fill_units(float* out, int64_t count);

  /// One standard normal value. They are made in pairs, from two units.
  double standard_normal();

 private:
  Draw draw_;
  CPUGeneratorImpl& engine_;
};

}  // namespace at::cpu
