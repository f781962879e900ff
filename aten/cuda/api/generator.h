#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "taper/aten/core/generator.h"
#include "taper/aten/cuda/api/functions.h"

namespace at {

/// A CUDA device's generator. Philox is a function of a key and a counter, so the whole state is
/// the seed and the number of steps taken, and it stays on the host.
class CUDAGeneratorImpl final : public GeneratorImpl {
 public:
  explicit CUDAGeneratorImpl(DeviceIndex index = -1) : GeneratorImpl({kCUDA, index}) {}

  static DeviceType device_type() { return kCUDA; }

  void set_current_seed(uint64_t seed) override {
    seed_ = seed;
    offset_ = 0;
  }
  uint64_t current_seed() const override { return seed_; }
  std::shared_ptr<GeneratorImpl> clone() const override;
  std::vector<uint8_t> state() const override;
  void set_state(ArrayRef<uint8_t> bytes) override;

  /// Reserves `steps` values of the counter, and returns the first.
  uint64_t advance(uint64_t steps) { return std::exchange(offset_, offset_ + steps); }

 private:
  uint64_t seed_ = default_rng_seed_val;
  uint64_t offset_ = 0;
};

namespace cuda::detail {

/// The generator that ops on a device, by default the current one, use when they are given none.
const Generator& getDefaultCUDAGenerator(DeviceIndex index = -1);

/// A new generator for one.
Generator createCUDAGenerator(DeviceIndex index = -1);

}  // namespace cuda::detail
}  // namespace at
