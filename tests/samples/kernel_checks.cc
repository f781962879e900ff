#include <hwy/targets.h>

#include <algorithm>

#include "taper/tests/samples/checks.h"
#include "taper/tests/samples/layouts.h"

namespace samples {
namespace {

struct NamedLayout {
  const char* name;
  Transform copy;
  int64_t least_rank;
};

constexpr NamedLayout kLayoutsToTry[] = {
    {"gapped", gapped_copy, 0},
    {"transposed", transposed_copy, 2},
    {"channels-last", channels_last_copy, 3},
    {"offset", offset_copy, 0},
};

// The seed that `sum().backward()` sends has stride 0 in every dimension.
Tensor expanded_ones(const Tensor& seed) {
  return torch::ones({}, seed.scalar_type()).expand(seed.sizes());
}

Tensor dense_ones(const Tensor& seed) { return torch::ones(seed.sizes(), seed.scalar_type()); }

// The arguments, with the first `count` inputs in another layout.
Arguments laid_out(const Trial& trial, Transform copy, size_t count) {
  Arguments x = trial.arguments();
  for (size_t i = 0; i < count; ++i) {
    if (!trial.inputs()[i].stays_contiguous()) x[i] = copy(x[i]);
  }
  return trial.tracked(x);
}

class InstructionSetGuard {
 public:
  explicit InstructionSetGuard(int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ~InstructionSetGuard() { hwy::SetSupportedTargetsForTest(0); }
};

class ThreadCountGuard {
 public:
  explicit ThreadCountGuard(int count) { torch::set_num_threads(count); }
  ~ThreadCountGuard() { torch::set_num_threads(previous_); }

 private:
  int previous_ = torch::get_num_threads();
};

Observation observe_with_threads(const Trial& trial, int count) {
  const ThreadCountGuard guard(count);
  return trial.observe();
}

}  // namespace

std::string check_layouts(const Trial& trial) {
  if (trial.skips(kLayouts) || (trial.is_large() && trial.dtype() == torch::kDouble)) return "";
  const Observation expected = trial.observe();
  const size_t count = trial.inputs().size();
  int64_t rank = 0;
  for (const Input& input : trial.inputs()) rank = std::max(rank, std::ssize(input.sizes()));

  for (const auto& [name, copy, least_rank] : kLayoutsToTry) {
    if (rank < least_rank) continue;
    std::string text =
        mismatch(trial.observe(laid_out(trial, copy, count), copy), expected, trial.tolerance());
    if (!text.empty()) return c10::str("with ", name, " inputs and seeds, ", text);
    if (count == 0 || trial.is_large()) continue;
    text = mismatch(trial.observe(laid_out(trial, copy, 1)), expected, trial.tolerance());
    if (!text.empty()) return c10::str("with a ", name, " first input, ", text);
  }
  const std::string text =
      mismatch(trial.observe(trial.tracked(trial.arguments()), expanded_ones),
               trial.observe(trial.tracked(trial.arguments()), dense_ones), trial.tolerance());
  return text.empty() ? text : "with expanded seeds, " + text;
}

std::string check_precision(const Trial& trial) {
  if (!c10::isFloatingType(trial.dtype()) || trial.dtype() == torch::kDouble ||
      (trial.sample().dtype_set & kDoubles) == 0 || trial.skips(kPrecision)) {
    return "";
  }
  Arguments widened = trial.arguments();
  widened.dtype = torch::kDouble;
  for (size_t i = 0; i < trial.inputs().size(); ++i) {
    if (!trial.inputs()[i].has_fixed_dtype()) widened[i] = widened[i].to(torch::kDouble);
  }
  Tolerance tolerance = trial.tolerance();
  tolerance.same_dtype = false;
  return mismatch(trial.observe(), trial.observe(trial.tracked(widened)), tolerance);
}

std::string check_instruction_sets(const Trial& trial) {
  if (trial.skips(kInstructionSets) || (trial.is_large() && trial.dtype() == torch::kDouble)) {
    return "";
  }
  static const int64_t supported = hwy::SupportedTargets();
  const Observation expected = trial.observe();
  // Lower bits are better targets.
  for (int64_t target : {HWY_AVX2, HWY_SSE2}) {
    const int64_t better = (HWY_AVX3 | HWY_AVX2) & (target - 1);
    if ((supported & target) == 0 || (supported & better) == 0) continue;
    const InstructionSetGuard guard(target);
    const std::string text = mismatch(trial.observe(), expected, trial.tolerance());
    if (!text.empty()) return c10::str("with ", hwy::TargetName(target), ", ", text);
  }
  return "";
}

std::string check_threads(const Trial& trial) {
  return mismatch(observe_with_threads(trial, 3), observe_with_threads(trial, 1),
                  trial.skips(kExactThreads) ? trial.tolerance() : kExactly);
}

}  // namespace samples
