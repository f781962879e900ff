#include "taper/aten/core/generator.h"

#include <unistd.h>

namespace c10 {

GeneratorImpl::~GeneratorImpl() = default;

std::vector<uint8_t> GeneratorImpl::state() const {
  TORCH_CHECK_NOT_IMPLEMENTED(false, "the generator of ", device_, " cannot give its state");
}

void GeneratorImpl::set_state(ArrayRef<uint8_t> /*bytes*/) {
  TORCH_CHECK_NOT_IMPLEMENTED(false, "the generator of ", device_, " cannot take a state");
}

}  // namespace c10

namespace at {

uint64_t Generator::seed() const {
  uint64_t seed = 0;
  TORCH_CHECK(getentropy(&seed, sizeof(seed)) == 0,
              "Generator::seed: the system supplies no entropy; call set_current_seed");
  // A seed of 53 bits survives being logged as a double.
  seed >>= 11;
  set_current_seed(seed);
  return seed;
}

GeneratorImpl& Generator::impl() const {
  TORCH_CHECK(defined(), "the Generator is undefined; make one with at::make_generator");
  return *impl_;
}

}  // namespace at
