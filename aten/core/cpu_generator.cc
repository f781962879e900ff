#include "taper/aten/core/cpu_generator.h"

#include <algorithm>
#include <cstring>

namespace at {
namespace {

// The bytes of Python's `torch.get_rng_state()`, so that each side resumes the other's stream.
struct SavedState {
  uint64_t seed;
  int32_t draws_to_advance;
  int32_t is_seeded;
  uint64_t used;
  std::array<uint64_t, 624> recurrence;
  double unused_x, spare_normal, unused_rho;
  uint64_t has_spare_normal;
  uint64_t unused_float_normal;
};
static_assert(sizeof(SavedState) == 5056);

}  // namespace

CPUGeneratorImpl::CPUGeneratorImpl(uint64_t seed, Device device) : GeneratorImpl(device) {
  set_current_seed(seed);
}

void CPUGeneratorImpl::set_current_seed(uint64_t seed) {
  state_ = State();
  state_.seed = seed;
  auto word = static_cast<uint32_t>(seed);
  for (uint32_t i = 0; i < kWords; ++i) {
    state_.recurrence[i] = word;
    word = 1812433253u * (word ^ (word >> 30)) + i + 1;
  }
}

std::shared_ptr<GeneratorImpl> CPUGeneratorImpl::clone() const {
  auto copy = std::make_shared<CPUGeneratorImpl>(current_seed(), device());
  copy->state_ = state_;
  return copy;
}

std::vector<uint8_t> CPUGeneratorImpl::state() const {
  SavedState saved{};
  saved.seed = state_.seed;
  saved.draws_to_advance = kWords + 1 - state_.used;
  saved.is_seeded = 1;
  saved.used = state_.used;
  std::ranges::copy(state_.recurrence, saved.recurrence.begin());
  saved.spare_normal = state_.spare_normal.value_or(0);
  saved.has_spare_normal = state_.spare_normal ? 1 : 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(&saved);
  return {bytes, bytes + sizeof(saved)};
}

void CPUGeneratorImpl::set_state(ArrayRef<uint8_t> bytes) {
  SavedState saved{};
  TORCH_CHECK(bytes.size() == sizeof(saved), "Generator::set_state: a CPU generator's state has ",
              sizeof(saved), " bytes, but this one has ", bytes.size());
  std::memcpy(&saved, bytes.data(), sizeof(saved));
  TORCH_CHECK(
      saved.is_seeded != 0 && saved.draws_to_advance > 0 && saved.draws_to_advance <= kWords,
      "Generator::set_state: Invalid mt19937 state");
  state_.seed = saved.seed;
  std::ranges::copy(saved.recurrence, state_.recurrence.begin());
  temper();
  state_.used = kWords + 1 - saved.draws_to_advance;
  // The upper half is padding, which PyTorch may leave unset.
  const bool has_spare = static_cast<uint32_t>(saved.has_spare_normal) != 0;
  state_.spare_normal = has_spare ? std::optional(saved.spare_normal) : std::nullopt;
}

void CPUGeneratorImpl::fill(uint32_t* words, int64_t count) {
  while (count > 0) {
    if (state_.used == kWords) advance();
    const int taken = static_cast<int>(std::min<int64_t>(count, kWords - state_.used));
    words = std::copy_n(&state_.output[state_.used], taken, words);
    state_.used += taken;
    count -= taken;
  }
}

void CPUGeneratorImpl::advance() {
  // With the new words laid after the old ones no index wraps, so the loops vectorize.
  std::array<uint32_t, size_t{2} * kWords> x;
  std::ranges::copy(state_.recurrence, x.begin());
  for (int i = 0; i < kWords; ++i) {
    const uint32_t joined = (x[i] & 0x80000000) | (x[i + 1] & 0x7fffffff);
    x[i + kWords] = x[i + 397] ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0df);
  }
  std::copy_n(&x[kWords], kWords, state_.recurrence.begin());
  temper();
  state_.used = 0;
}

void CPUGeneratorImpl::temper() {
  for (int i = 0; i < kWords; ++i) {
    uint32_t word = state_.recurrence[i];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    state_.output[i] = word ^ (word >> 18);
  }
}

const Generator& detail::getDefaultCPUGenerator() {
  // Never destroyed, since other threads and other statics' destructors may still draw at exit.
  static const auto* const generator = [] {
    auto* created = new Generator(createCPUGenerator());
    created->seed();
    return created;
  }();
  return *generator;
}

Generator detail::createCPUGenerator(uint64_t seed) {
  return make_generator<CPUGeneratorImpl>(seed);
}

}  // namespace at
