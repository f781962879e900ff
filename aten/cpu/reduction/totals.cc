// The reductions that are folds: sums, products, extremes, counts, variances and norms.
#include <algorithm>
#include <cmath>
#include <span>

#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/reduction/kernels.gen.h"
#include "taper/aten/cpu/reduction/reducer.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/ops/reduction/shapes.h"

namespace at::cpu {
namespace {

// A total of doubles has no wider type to protect it. One that leaves the range is folded again
// with its terms multiplied or divided by this, which rounds nothing.
constexpr double kRescale = 0x1p600;
// A sum of squares below this may have lost terms that matter to underflow.
constexpr double kUnderflowing = 0x1p-900;

// One total for each of a reducer's outputs. A few need no allocation.
template <class Total>
class Folded : public std::span<Total> {
 public:
  Folded(const Reducer& reducer, Fold fold, const Measure& measure = {}) {
    const int64_t count = reducer.outputs();
    if (count > kInline) many_ = Scratch<Total>(count);
    std::span<Total>::operator=(std::span<Total>(count > kInline ? many_.data() : few_, count));
    reducer.fold(this->data(), fold, measure);
  }

 private:
  static constexpr int64_t kInline = 128;
  Total few_[kInline];
  Scratch<Total> many_;
};

// Divides sums by `divisor`, recovering those that overflowed although the quotient fits.
void divide_sums(const Reducer& reducer, std::span<double> sums, double divisor) {
  if (divisor != 1) {
    for (double& sum : sums) sum /= divisor;
  }
  const auto finite = [](double sum) { return std::isfinite(sum); };
  if (reducer.dtype() != kDouble || std::ranges::all_of(sums, finite)) return;
  const Folded<double> shrunk(reducer, Fold::kDeviations, {.scale = 1 / kRescale});
  for (size_t i = 0; i < sums.size(); ++i) {
    if (!finite(sums[i])) sums[i] = shrunk[i] / divisor * kRescale;
  }
}

// Stores `sum((x - center)^2) / divisor`, or its square root.
void store_squares(const TensorBase& result, const Reducer& reducer, const double* centers,
                   double divisor, bool root) {
  const auto finish = [&](double sum, double scale) {
    return root ? std::sqrt(sum / divisor) / scale : sum / divisor / scale / scale;
  };
  const Folded<double> sums(reducer, Fold::kSquaredDeviations, {centers});
  const auto scale_for = [&](double sum) {
    if (reducer.dtype() != kDouble) return 1.0;
    if (sum < kUnderflowing) return kRescale;
    return std::isinf(sum) ? 1 / kRescale : 1.0;
  };
  const Scratch<double> values(reducer.outputs());
  for (size_t i = 0; i < sums.size(); ++i) values[i] = finish(sums[i], 1);
  for (const double scale : {1 / kRescale, kRescale}) {
    if (std::ranges::none_of(sums, [&](double sum) { return scale_for(sum) == scale; })) continue;
    const Folded<double> scaled(reducer, Fold::kSquaredDeviations, {centers, scale});
    for (size_t i = 0; i < sums.size(); ++i) {
      if (scale_for(sums[i]) == scale) values[i] = finish(scaled[i], scale);
    }
  }
  reducer.store(result, values.data());
}

void store_spread(const TensorBase& result, const Reducer& reducer,
                  const std::optional<Scalar>& correction, bool root) {
  const auto length = static_cast<double>(reducer.length());
  const Folded<double> means(reducer, Fold::kSum);
  divide_sums(reducer, means, length);
  if (reducer.dtype() == kDouble) {
    // Without this step, the rounding of the mean gives equal doubles a variance above zero.
    const Folded<double> errors(reducer, Fold::kDeviations, {means.data(), 1 / length});
    for (size_t i = 0; i < means.size(); ++i) means[i] += errors[i];
  }
  store_squares(result, reducer, means.data(),
                shape::degrees_of_freedom(reducer.length(), correction), root);
}

// Stores a fold of the elements, taken as values of the result's dtype.
void store_fold(const TensorBase& result, const TensorBase& self, DimSet dims, Fold fold) {
  const Reducer reducer(self, dims);
  if ((fold == Fold::kMax || fold == Fold::kMin) && compute_type(self.scalar_type()) == kFloat) {
    reducer.store(result, Folded<float>(reducer, fold).data());
  } else if (result.is_floating_point()) {
    const Folded<double> totals(reducer, fold);
    if (fold == Fold::kSum) divide_sums(reducer, totals, 1);
    reducer.store(result, totals.data());
  } else if (result.scalar_type() == kBool && self.scalar_type() != kBool) {
    store_fold(result, dense(self, kBool), dims, fold);
  } else {
    reducer.store(result, Folded<int64_t>(reducer, fold).data());
  }
}

// The folds would widen each of these bytes to eight.
int64_t count_true(const uint8_t* mask, int64_t size) {
  constexpr int64_t kRun = 240;  // Whole vectors, whose count fits a byte.
  int64_t count = 0;
  for (int64_t first = 0; first < size; first += kRun) {
    const int64_t last = std::min(size, first + kRun);
    uint8_t in_run = 0;
#pragma omp simd reduction(+ : in_run)
    for (int64_t i = first; i < last; ++i) in_run += mask[i] != 0 ? 1 : 0;
    count += in_run;
  }
  return count;
}

}  // namespace

void sum_dim(const TensorBase& result, const TensorBase& self, OptionalIntArrayRef dim,
             bool /*keepdim*/, std::optional<ScalarType> /*dtype*/) {
  store_fold(result, self, DimSet("sum", dim, self.dim()), Fold::kSum);
}

void unbroadcast(const TensorBase& result, const TensorBase& self, IntArrayRef size) {
  store_fold(result, self, DimSet::broadcast(size, self.sizes()), Fold::kSum);
}

void prod_dim(const TensorBase& result, const TensorBase& self, int64_t dim, bool /*keepdim*/,
              std::optional<ScalarType> /*dtype*/) {
  store_fold(result, self, DimSet("prod", dim, self.dim()), Fold::kProduct);
}

void amax(const TensorBase& result, const TensorBase& self, IntArrayRef dim, bool /*keepdim*/) {
  store_fold(result, self, DimSet("amax", dim, self.dim()), Fold::kMax);
}

void amin(const TensorBase& result, const TensorBase& self, IntArrayRef dim, bool /*keepdim*/) {
  store_fold(result, self, DimSet("amin", dim, self.dim()), Fold::kMin);
}

void require_between(const TensorBase& self, const Scalar& low, const Scalar& high,
                     std::string_view message) {
  if (self.numel() == 0) return;
  const TensorBase extreme = allocate({{}, self.scalar_type()});
  for (const auto find : {amin, amax}) {
    find(extreme, self, {}, /*keepdim=*/false);
    const double value = *dense(extreme, kDouble).data_ptr<double>();
    TORCH_CHECK(value >= low.toDouble() && value <= high.toDouble(), message, ", but got ", value);
  }
}

void mean_dim(const TensorBase& result, const TensorBase& self, OptionalIntArrayRef dim,
              bool /*keepdim*/, std::optional<ScalarType> /*dtype*/) {
  const Reducer reducer(self, DimSet("mean", dim, self.dim()));
  const Folded<double> totals(reducer, Fold::kSum);
  divide_sums(reducer, totals, static_cast<double>(reducer.length()));
  reducer.store(result, totals.data());
}

void count_nonzero_dims(const TensorBase& result, const TensorBase& self, IntArrayRef dim) {
  if (result.numel() == 1 && self.scalar_type() == kBool && self.is_non_overlapping_and_dense()) {
    *result.data_ptr<int64_t>() = count_true(static_cast<uint8_t*>(self.data_ptr()), self.numel());
    return;
  }
  const Reducer reducer(self, DimSet("count_nonzero", dim, self.dim()));
  reducer.store(result, Folded<double>(reducer, Fold::kCountNonzero).data());
}

void var_correction(const TensorBase& result, const TensorBase& self, OptionalIntArrayRef dim,
                    const std::optional<Scalar>& correction, bool /*keepdim*/) {
  store_spread(result, {self, DimSet("var", dim, self.dim())}, correction, /*root=*/false);
}

void std_correction(const TensorBase& result, const TensorBase& self, OptionalIntArrayRef dim,
                    const std::optional<Scalar>& correction, bool /*keepdim*/) {
  store_spread(result, {self, DimSet("std", dim, self.dim())}, correction, /*root=*/true);
}

void euclidean_norm(const TensorBase& result, const TensorBase& self, OptionalIntArrayRef dim,
                    bool /*keepdim*/) {
  store_squares(result, {self, DimSet("norm", dim, self.dim())}, nullptr, 1, /*root=*/true);
}

}  // namespace at::cpu
