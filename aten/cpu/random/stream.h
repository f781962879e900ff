#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "taper/aten/core/cpu_generator.h"

namespace at::cpu {

/// Exclusive use of a CPU generator, the default one if none is given, for the length of a kernel.
class RandomStream {
 public:
  explicit RandomStream(const std::optional<Generator>& generator = std::nullopt)
      : engine_(
            *(generator && generator->defined() ? *generator : at::detail::getDefaultCPUGenerator())
                 .get<CPUGeneratorImpl>()),
        lock_(engine_.mutex()) {}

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
  CPUGeneratorImpl& engine_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace at::cpu
