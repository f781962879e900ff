#include "taper/benchmarks/sweep/sizes.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <vector>

namespace samples {
namespace {

// Elements of the largest input or output: one fits in the first-level cache, one in no core's own.
constexpr int64_t kMedium = 1 << 12, kLarge = 1 << 19;
// An op whose work outgrows its operands counts as large sooner.
constexpr std::chrono::milliseconds kLongCall(40);

int64_t largest_input(const Case& inputs) {
  int64_t most = 0;
  for (const Input& input : inputs.inputs) most = std::max(most, input.numel());
  return most;
}

/// The largest ordinary case that is still small.
size_t small_case(const Sample& row) {
  const auto merit = [](const Case& inputs) -> int64_t {
    const int64_t most = largest_input(inputs);
    if (inputs.special_values || std::ranges::count(inputs.inputs, 0, &Input::numel) > 0) return -2;
    return most <= kMedium / 8 ? most : -1;
  };
  return std::ranges::max_element(row.cases, {}, merit) - row.cases.begin();
}

/// Multiplies each of `lengths` by `factor` wherever it occurs, so equal lengths stay equal.
Case scaled(Case inputs, const std::set<int64_t>& lengths, int64_t factor) {
  for (Input& input : inputs.inputs) {
    std::vector<int64_t> sizes = input.sizes();
    for (int64_t& length : sizes) length *= lengths.contains(length) ? factor : 1;
    input = input.sized(sizes);
  }
  return inputs;
}

/// How far towards `kLarge` a call is, in elements, or nothing if the op refuses the sizes.
std::optional<int64_t> extent_of(const Trial& trial, int64_t elements) {
  try {
    Arguments x = trial.arguments();
    const auto start = std::chrono::steady_clock::now();
    const Tensors outputs = trial.call(x);
    if (std::chrono::steady_clock::now() - start > kLongCall) return kLarge;
    for (const Tensor& output : outputs) {
      if (output.defined()) elements = std::max(elements, output.numel());
    }
    return elements;
  } catch (const c10::Error&) {
    return std::nullopt;
  }
}

/// The sets of the case's lengths that might be scaled together, the fullest first.
std::vector<std::set<int64_t>> choices_of(const Case& inputs) {
  std::set<int64_t> lengths;
  for (const Input& input : inputs.inputs)
    lengths.insert(input.sizes().begin(), input.sizes().end());
  lengths.erase(1);
  std::vector<std::set<int64_t>> choices = {{}};
  for (int64_t length : lengths) {
    for (size_t i = 0, count = choices.size(); i < count; ++i) {
      choices.emplace_back(choices[i]).insert(length);
    }
  }
  choices.erase(choices.begin());
  std::ranges::stable_sort(choices, std::greater(), &std::set<int64_t>::size);
  return choices;
}

}  // namespace

void grow(const Sample& row, ScalarType dtype, SizeReceiver receive) {
  const size_t source = small_case(row);
  const Case& small = row.cases[source];
  receive(0, source, small);
  const auto extent = [&](const Case& inputs) {
    return extent_of(Trial(row, inputs, dtype), largest_input(inputs));
  };
  for (const std::set<int64_t>& lengths : choices_of(small)) {
    if (!extent(scaled(small, lengths, 2))) continue;
    size_t size = 1;
    for (int64_t factor = 2; factor <= kLarge; factor += (factor + 2) / 3) {
      const Case inputs = scaled(small, lengths, factor);
      const std::optional<int64_t> reached = extent(inputs);
      if (!reached) break;
      if (*reached < (size == 1 ? kMedium : kLarge)) continue;
      receive(size, source, inputs);
      if (++size == kSizeNames.size()) break;
    }
    if (size > 1) return;
  }
}

}  // namespace samples
