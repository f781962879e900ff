#include <algorithm>
#include <cmath>
#include <limits>

#include "taper/aten/core/error.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/ops/promotion.h"
#include "taper/aten/ops/reduction/ops.gen.h"
#include "taper/aten/ops/sorting/composites.h"
#include "taper/aten/ops/sorting/ops.gen.h"

namespace at::composite {
namespace {

/// Runs a binary search for all the values at once, each in its own line of `sorted`.
Tensor count_before(const Tensor& sorted, const Tensor& values, bool right) {
  const int64_t length = sorted.size(-1);
  const ScalarType dtype = result_type(sorted, values);
  if (values.is_cpu() && length > 0 && dtype != kUInt64) {
    const ScalarType wide = holding_type(dtype);
    return internal::bisect(sorted.to(dtype).to(wide), values.to(dtype).to(wide), right);
  }
  const Tensor count = values.new_zeros(values.sizes(), kLong);
  for (int64_t left = length; left > 0;) {
    const int64_t step = std::max<int64_t>(left / 2, 1);
    const Tensor probe = sorted.slice(-1, step - 1).gather(-1, count);
    count.add_(right ? probe <= values : probe < values, step);
    left -= step;
  }
  return values.is_floating_point() ? count.masked_fill_(values.isnan(), length) : count;
}

/// `values` in a dtype that compares with `other` in the same way once they have dimensions.
Tensor promoted_for(const Tensor& other, const Tensor& values) {
  const ScalarType dtype = result_type(other, values);
  return isFloatingType(dtype) ? values.to(dtype) : values;
}

}  // namespace

Tensor comparable_with(const Tensor& tensor, const Scalar& number) {
  const ScalarType dtype = result_type(tensor, number);
  if (!isFloatingType(dtype)) return tensor.new_full({}, number, kLong);
  return tensor.new_full({}, number, kDouble).to(dtype);
}

Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, const Tensor& sorter) {
  const char* op = "searchsorted";
  const int64_t rank = sorted_sequence.dim();
  TORCH_CHECK(!side || side == "right" || (side == "left" && !right), op, ": side must be ",
              "\"right\", or \"left\" without right, but got \"", *side, "\" and right = ", right);
  TORCH_CHECK(
      rank == 1 || (rank > 1 && self.dim() == rank &&
                    self.sizes().slice(0, rank - 1) == sorted_sequence.sizes().slice(0, rank - 1)),
      op, ": boundaries tensor should be 1 dimension or match the values in all but the ",
      "last, but got ", sorted_sequence.sizes(), " and ", self.sizes());
  TORCH_CHECK(!sorter.defined() ||
                  (sorter.sizes() == sorted_sequence.sizes() && sorter.scalar_type() == kLong),
              op, ": sorter must be Long of sizes ", sorted_sequence.sizes(), ", but got ",
              sorter.scalar_type(), " of sizes ", sorter.sizes());
  TORCH_CHECK(!out_int32 || sorted_sequence.size(-1) <= INT32_MAX, op, ": Int cannot count ",
              sorted_sequence.size(-1), " boundaries; leave out_int32 false");
  const Tensor sorted = sorter.defined() ? sorted_sequence.gather(-1, sorter) : sorted_sequence;
  const Tensor values = promoted_for(sorted, self);
  return count_before(sorted, rank == 1 ? values.flatten() : values, right || side == "right")
      .view(self.sizes())
      .to(out_int32 ? kInt : kLong);
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  TORCH_CHECK(boundaries.dim() == 1, "bucketize: boundaries tensor must be 1 dimension, but got ",
              boundaries.sizes(), "; use searchsorted for batches");
  return at::searchsorted(boundaries, self, out_int32, right);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/,
            bool invert) {
  if (test_elements.numel() == 0) return elements.new_full(elements.sizes(), invert, kBool);
  const Tensor sorted = promoted_for(elements, test_elements).flatten().msort();
  const Tensor values = promoted_for(test_elements, elements).flatten();
  // Leaving the last element out of the search keeps every position in range.
  const Tensor nearest =
      sorted.index_select(0, count_before(sorted.slice(0, 0, -1), values, /*right=*/false));
  return (invert ? nearest != values : nearest == values).view(elements.sizes());
}

Tensor bincount(const Tensor& self, const Tensor& weights, int64_t minlength) {
  TORCH_CHECK(self.dim() == 1 && isIntegralType(self.scalar_type()),
              "bincount only supports 1-d non-negative integral inputs, but got ",
              self.scalar_type(), " of sizes ", self.sizes());
  TORCH_CHECK(minlength >= 0, "bincount: minlength should be >= 0, but got ", minlength);
  TORCH_CHECK(!weights.defined() || weights.sizes() == self.sizes(), "bincount: weights should ",
              "be 1-d and have the same length as input, ", self.sizes(), ", but got ",
              weights.sizes());
  const Tensor bins = self.to(kLong);
  if (self.numel() == 0) return bins.new_zeros({minlength});
  const auto lowest = bins.min().item<int64_t>(), highest = bins.max().item<int64_t>();
  TORCH_CHECK(lowest >= 0 && highest < INT64_MAX, "bincount only supports 1-d non-negative ",
              "integral inputs, but they range from ", lowest, " to ", highest);
  // A bin is summed one term at a time, which a float does not survive.
  const Tensor terms = weights.defined() ? weights.to(kDouble) : at::ones_like(bins);
  const Tensor totals =
      terms.new_zeros({std::max(highest + 1, minlength)}).index_add_(0, bins, terms);
  return weights.defined() && weights.scalar_type() == kFloat ? totals.to(kFloat) : totals;
}

Tensor histc(const Tensor& self, int64_t bins, const Scalar& min, const Scalar& max) {
  TORCH_CHECK(bins > 0 && bins < INT64_MAX, "histc: bins must be > 0, but got ", bins);
  double low = min.toDouble(), high = max.toDouble();
  if (low == high && self.numel() > 0) {
    low = self.min().item<double>();
    high = self.max().item<double>();
  }
  if (low == high) {
    low -= 1;
    high += 1;
  }
  const double reach = (high - low) * static_cast<double>(bins);
  TORCH_CHECK(std::isfinite(reach), "histc: range of [", low, ", ", high, "] is not finite");
  TORCH_CHECK(low < high, "histc: max must be larger than min, but got ", high, " and ", low);

  // A float that stands for an edge, such as 0.7, only lands on it in the arithmetic of floats.
  const bool fits_float = compute_type(self.scalar_type()) == kFloat && bins <= 1 << 24 &&
                          reach < std::numeric_limits<float>::max();
  const Tensor x = self.flatten().to(fits_float ? kFloat : kDouble);
  const Tensor start = comparable_with(x, low), end = comparable_with(x, high);
  const Tensor outside = ~((x >= start) & (x <= end));
  const Tensor places = (x - start).mul_(bins).div_(end - start).to(kLong).clamp_(0, bins - 1);
  const Tensor counts = places.new_zeros({bins + 1});
  counts.index_add_(0, places.masked_fill_(outside, bins), at::ones_like(places));
  return counts.narrow(0, 0, bins).to(self.scalar_type());
}

std::tuple<Tensor, Tensor> histogram(const Tensor& self, const Tensor& bins, const Tensor& weight,
                                     bool density) {
  TORCH_CHECK(self.is_floating_point() && bins.dim() == 1 && bins.numel() > 1,
              "histogram: expected ", "floating data and a vector of at least two edges, but got ",
              self.scalar_type(), " and sizes ", bins.sizes());
  TORCH_CHECK(!weight.defined() || weight.sizes() == self.sizes(),
              "histogram: the weights have sizes ", weight.sizes(), " but the data have ",
              self.sizes());
  const int64_t count = bins.numel() - 1;
  const Tensor x = self.flatten().to(kDouble), edges = bins.to(kDouble);
  const Tensor outside = ~((x >= edges[0]) & (x <= edges[count]));
  const Tensor places = at::searchsorted(edges, x, /*out_int32=*/false, /*right=*/true)
                            .clamp_(1, count)
                            .masked_fill_(outside, 0);
  const Tensor terms = weight.defined() ? weight.flatten().to(kDouble) : at::ones_like(x);
  const Tensor sums = at::zeros_like(edges).index_add_(0, places, terms).slice(0, 1);
  return {(density ? sums / sums.sum() / edges.diff() : sums).to(self.scalar_type()), bins.clone()};
}

std::tuple<Tensor, Tensor> histogram_count(const Tensor& self, int64_t bins,
                                           std::optional<ArrayRef<double>> range,
                                           const Tensor& weight, bool density) {
  TORCH_CHECK(bins > 0 && bins < INT64_MAX, "histogram: bins must be > 0, but got ", bins);
  TORCH_CHECK(!range || range->size() == 2, "histogram: the range must be two numbers, but got ",
              range);
  const bool is_empty = self.numel() == 0;
  const double low = range ? range->front() : is_empty ? 0 : self.min().item<double>();
  const double high = range ? range->back() : is_empty ? 1 : self.max().item<double>();
  TORCH_CHECK(std::isfinite(high - low) && low <= high, "histogram: the range [", low, ", ", high,
              "] is not finite or not in order");
  const double margin = low == high ? 0.5 : 0;
  return at::histogram(self, at::linspace(low - margin, high + margin, bins + 1, self.options()),
                       weight, density);
}

}  // namespace at::composite
