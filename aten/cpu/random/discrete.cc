// Integers, permutations, coin flips and categories, in PyTorch's order.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/random/dense_output.h"
#include "taper/aten/cpu/random/kernels.gen.h"
#include "taper/aten/cpu/random/stream.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/ops/random/shapes.h"

namespace at::cpu {
namespace {

using MaybeGenerator = std::optional<Generator>;

void draw_integers(const TensorBase& out, shape::IntegerInterval interval,
                   const MaybeGenerator& generator) {
  RandomStream stream(generator);
  CPUGeneratorImpl& engine = stream.engine();
  const auto first = static_cast<uint64_t>(interval.first);
  const uint64_t count = interval.count;
  write_each(out, [&] {
    const uint64_t word = interval.wide ? engine.random64() : engine.random();
    return std::max(static_cast<int64_t>(first + (count == 0 ? word : word % count)),
                    interval.lowest);
  });
}

// Throws unless the weights make a distribution, and makes the largest 1 so that no sum overflows.
void normalize_weights(std::span<double> weights) {
  double largest = 0;
  for (const double weight : weights) {
    TORCH_CHECK(
        weight >= 0 && std::isfinite(weight),
        "multinomial: probability tensor contains either `inf`, `nan` or element < 0: ", weight);
    largest = std::max(largest, weight);
  }
  TORCH_CHECK(largest > 0,
              "multinomial: invalid multinomial distribution (sum of probabilities <= 0)");
  for (double& weight : weights) weight /= largest;
}

// Inverts the cumulative distribution, which replaces `weights`.
void draw_with_replacement(std::span<int64_t> out, std::span<double> weights,
                           RandomStream& stream) {
  const std::span<double> sums = weights;
  std::partial_sum(weights.begin(), weights.end(), sums.begin());
  const double total = sums.back();
  for (double& sum : sums) sum /= total;
  // The last sum is exactly 1, and the first one above a unit never belongs to a weight of zero.
  for (int64_t& index : out) index = std::ranges::upper_bound(sums, stream.unit()) - sums.begin();
}

// Each category arrives after an exponential time at the rate of its weight; the first ones win.
void draw_without_replacement(std::span<int64_t> out, std::span<const double> weights,
                              std::span<double> times, std::span<int64_t> order) {
  for (size_t i = 0; i < weights.size(); ++i) {
    times[i] = weights[i] > 0 ? times[i] / weights[i] : std::numeric_limits<double>::infinity();
  }
  std::iota(order.begin(), order.end(), 0);
  const auto arrival = [&](int64_t i) { return std::pair(times[i], i); };
  std::ranges::partial_sort(order, order.begin() + std::ssize(out), {}, arrival);
  std::copy_n(order.begin(), out.size(), out.begin());
}

}  // namespace

void random(const TensorBase& out, const TensorBase& /*self*/, const MaybeGenerator& generator) {
  draw_integers(out, shape::natural_numbers(out.scalar_type()), generator);
}

void random_from(const TensorBase& out, const TensorBase& /*self*/, int64_t from,
                 std::optional<int64_t> to, const MaybeGenerator& generator) {
  draw_integers(out, shape::integers_between(out.scalar_type(), from, to), generator);
}

void random_to(const TensorBase& out, const TensorBase& self, int64_t to,
               const MaybeGenerator& generator) {
  random_from(out, self, 0, to, generator);
}

void fill_permutation(const TensorBase& out, const MaybeGenerator& generator) {
  RandomStream stream(generator);
  CPUGeneratorImpl& engine = stream.engine();
  const int64_t n = out.numel();
  int64_t* order = out.data_ptr<int64_t>();
  std::iota(order, order + n, int64_t{0});
  // Two forms of the Fisher-Yates shuffle. PyTorch changes over where 32-bit words get too biased.
  if (n < UINT32_MAX / 20) {
    for (int64_t i = 0; i + 1 < n; ++i)
      std::swap(order[i], order[i + engine.random() % static_cast<uint32_t>(n - i)]);
  } else {
    for (int64_t i = 0; i < n; ++i) std::swap(order[i], order[engine.random64() % (i + 1)]);
  }
}

void bernoulli_scalar(const TensorBase& out, const TensorBase& /*self*/, double p,
                      const MaybeGenerator& generator) {
  RandomStream stream(generator);
  write_each(out, [&] { return stream.unit() < p; });
}

void bernoulli_tensor(const TensorBase& out, const TensorBase& /*self*/, const TensorBase& p,
                      const MaybeGenerator& generator) {
  visit_floating(compute_type(p.scalar_type()), "bernoulli", [&]<class T>() {
    const TensorBase arranged = laid_out_like(out, p, CppTypeToScalarType<T>::value);
    const T* chances = arranged.const_data_ptr<T>();
    for (const T chance : std::span(chances, out.numel())) {
      TORCH_CHECK(chance >= 0 && chance <= 1,
                  "bernoulli: Expected p_in >= 0 && p_in <= 1, but got a probability of ", chance);
    }
    RandomStream stream(generator);
    write_tiles<T>(out, 0, out.numel(), [&](T* tile, int64_t first, int64_t count) {
      stream.fill_units(tile, count);
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) tile[i] = tile[i] < chances[first + i] ? T{1} : T{0};
    });
  });
}

void multinomial(const TensorBase& out, const TensorBase& self, int64_t num_samples,
                 bool replacement, const MaybeGenerator& generator) {
  const int64_t categories = self.size(-1);
  const int64_t rows = out.numel() / num_samples;
  const Spec spec(self.sizes(), kDouble);
  const TensorBase weights = allocate(spec);
  copy_into(weights, self);
  const auto row_of = [&](const TensorBase& matrix, int64_t row) {
    return std::span(matrix.data_ptr<double>() + row * categories, categories);
  };
  const auto samples_of = [&](int64_t row) {
    return std::span(out.data_ptr<int64_t>() + row * num_samples, num_samples);
  };
  for (int64_t row = 0; row < rows; ++row) normalize_weights(row_of(weights, row));

  if (replacement && num_samples > 1) {
    RandomStream stream(generator);
    for (int64_t row = 0; row < rows; ++row)
      draw_with_replacement(samples_of(row), row_of(weights, row), stream);
    return;
  }
  const TensorBase times = allocate(spec);
  exponential(times, times, 1, generator);
  constexpr int64_t kGrain = 1 << 14;
  parallel_for(0, rows, kGrain / (categories + 1) + 1, [&](int64_t begin, int64_t end) {
    const Scratch<int64_t> order(categories);
    for (int64_t row = begin; row < end; ++row) {
      draw_without_replacement(samples_of(row), row_of(weights, row), row_of(times, row),
                               std::span(order.data(), categories));
    }
  });
}

}  // namespace at::cpu
