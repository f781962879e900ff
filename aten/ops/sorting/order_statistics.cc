#include <cmath>
#include <tuple>

#include "taper/aten/core/error.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/reduction/dim_set.h"
#include "taper/aten/ops/reduction/ops.gen.h"
#include "taper/aten/ops/sorting/composites.h"
#include "taper/aten/ops/sorting/gradients.h"
#include "taper/aten/ops/sorting/ops.gen.h"

namespace at::composite {
namespace {

/// Picks one element of each line along `dim`. `find_in` takes the lines and the dimension, and
/// returns the index to pick from each, with that dimension kept.
template <class Find>
std::tuple<Tensor, Tensor> picked(const char* op, const Tensor& self, int64_t dim, bool keepdim,
                                  Find find_in) {
  dim = wrap_dim(op, dim, self.dim());
  const Tensor lines = at::atleast_1d(self);
  TORCH_CHECK_INDEX(lines.size(dim) > 0, op, ": Expected reduction dim ", dim,
                    " to have non-zero size, but got ", self.sizes());
  const Tensor indices = find_in(lines.detach(), dim);
  const Tensor values = lines.gather(dim, indices);
  if (keepdim && self.dim() > 0) return {values, indices};
  return {values.squeeze(dim), indices.squeeze(dim)};
}

/// The index in each line of the element that a sort would put at its rank.
Tensor with_rank(const Tensor& lines, int64_t dim, const Tensor& ranks) {
  if (lines.is_cpu()) return internal::find_ranks(lines, dim, ranks);
  return lines.argsort(dim).gather(dim, ranks);
}

/// Counts the elements of each line that are not NaN. A sort puts them first.
Tensor count_numbers(const Tensor& lines, int64_t dim) {
  return lines.size(dim) - lines.isnan().sum(dim, true);
}

/// Reads sorted lines, along the last dimension, at fractional ranks.
Tensor interpolated(const Tensor& sorted, const Tensor& ranks, std::string_view interpolation) {
  const auto at_rank = [&](const Tensor& whole) { return sorted.gather(-1, whole.to(kLong)); };
  const Tensor fixed = ranks.detach();
  if (interpolation == "higher") return at_rank(fixed.ceil());
  if (interpolation == "nearest") return at_rank(fixed.round());
  const Tensor below = fixed.floor();
  if (interpolation == "lower") return at_rank(below);
  const Tensor low = at_rank(below), high = at_rank(fixed.ceil());
  if (interpolation == "midpoint") return low.lerp(high, 0.5);
  return low.lerp(high, (ranks - below).to(sorted.scalar_type()));
}

}  // namespace

Tensor run_starts(const Tensor& values, int64_t dim) {
  const Tensor first = at::ones_like(values.slice(dim, 0, 1), kBool);
  return at::cat({first, values.slice(dim, 1) != values.slice(dim, 0, -1)}, dim);
}

std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, int64_t k, int64_t dim, bool keepdim) {
  return picked("kthvalue", self, dim, keepdim, [&](const Tensor& lines, int64_t d) {
    TORCH_CHECK(k >= 1 && k <= lines.size(d), "kthvalue: selected number k out of range: got ", k,
                " for dimension ", d, " of ", self.sizes());
    return with_rank(lines, d, at::full_like(lines.narrow(d, 0, 1), k - 1, kLong));
  });
}

std::tuple<Tensor, Tensor> mode(const Tensor& self, int64_t dim, bool keepdim) {
  return picked("mode", self, dim, keepdim, [](const Tensor& lines, int64_t d) {
    const auto [sorted, order] = lines.sort(d);
    const Tensor runs = run_starts(sorted, d).cumsum(d).sub_(1);
    const Tensor lengths = at::zeros_like(runs).scatter_add_(d, runs, at::ones_like(runs));
    return order.gather(d, lengths.cumsum(d).gather(d, lengths.argmax(d, true)) - 1);
  });
}

std::tuple<Tensor, Tensor> median_along(const char* op, const Tensor& self, int64_t dim,
                                        bool keepdim, Nans nans) {
  return picked(op, self, dim, keepdim, [&](const Tensor& lines, int64_t d) {
    const Tensor numbers = count_numbers(lines, d);
    const Tensor middle = (numbers - 1).div(2, "trunc");
    return with_rank(
        lines, d,
        nans == Nans::kOmit ? middle : at::where(numbers < lines.size(d), numbers, middle));
  });
}

Tensor median_of_all(const char* op, const Tensor& self, Nans nans) {
  if (self.numel() == 0 && self.is_floating_point()) return self.new_full({}, NAN);
  return std::get<0>(median_along(op, self.flatten(), 0, /*keepdim=*/false, nans));
}

Tensor quantiles(const char* op, const Tensor& self, const Tensor& q, std::optional<int64_t> dim,
                 bool keepdim, std::string_view interpolation, Nans nans) {
  TORCH_CHECK(self.numel() > 0, op, ": input tensor must be non-empty, but got ", self.sizes());
  TORCH_CHECK(self.is_floating_point() && q.is_floating_point(), op, ": input and q must be of ",
              "floating point dtypes, but got ", self.scalar_type(), " and ", q.scalar_type());
  TORCH_CHECK(q.dim() <= 1, op, ": q must be a scalar or 1D tensor, but got ", q.sizes());
  TORCH_CHECK(interpolation == "linear" || interpolation == "lower" || interpolation == "higher" ||
                  interpolation == "midpoint" || interpolation == "nearest",
              op, ": interpolation must be one of linear, lower, higher, midpoint or nearest, ",
              "but got ", interpolation);
  internal::require_between(q, 0, 1, "quantile: q values must be in the range [0, 1]");
  DimVector sizes = DimSet(op, dim ? IntArrayRef(*dim) : IntArrayRef(), self.dim())
                        .remaining(self.sizes(), keepdim);
  if (q.dim() == 1) sizes.insert(sizes.begin(), q.numel());

  const Tensor lines = dim && self.dim() > 0 ? self.movedim(*dim, -1) : self.flatten();
  const Tensor sorted = std::get<0>(widened(lines).sort(-1));
  const int64_t length = sorted.size(-1);
  const Tensor numbers = count_numbers(sorted, -1);
  // A `q` that stands for a whole rank rounds to it in its own precision, as long as that holds it.
  const ScalarType precision = length <= 1 << 24 ? sorted.scalar_type() : kDouble;
  Tensor ranks = q.to(self.device(), precision) * (numbers - 1).clamp_min(0).to(precision);
  if (nans == Nans::kPropagate) ranks = ranks.masked_fill(numbers < length, length - 1);
  return interpolated(sorted, ranks, interpolation)
      .movedim(-1, 0)
      .reshape(sizes)
      .to(self.scalar_type());
}

}  // namespace at::composite

namespace at::gradients {

Tensor shared_by_ties(const Tensor& grad, const Tensor& self, const Tensor& result) {
  const Tensor ties = (self == result) | (self.isnan() & result.isnan());
  return at::where(ties, composite::widened(grad) / ties.sum().clamp_min(1), 0);
}

}  // namespace at::gradients
