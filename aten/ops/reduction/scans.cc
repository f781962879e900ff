#include <cmath>
#include <tuple>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/reduction/gradients.h"
#include "taper/aten/ops/reduction/ops.gen.h"
#include "taper/aten/ops/reduction/running_fold.h"

namespace at {
namespace {

using composite::in_double;

Tensor scanned(const Tensor& x, int64_t dim, Scan scan) {
  const Tensor wide = x.is_floating_point() ? composite::widened(x) : x.to(kLong);
  return internal::running_fold(wide, dim, static_cast<int>(scan)).to(x.scalar_type());
}

/// The last position so far of the largest of `keys`.
Tensor leaders(const Tensor& keys, int64_t dim) {
  if (keys.is_cpu() && keys.scalar_type() != kUInt64) return internal::running_leaders(keys, dim);
  const Tensor leads = (keys == scanned(keys, dim, Scan::kMaximum)) | keys.isnan();
  DimVector line(keys.dim(), 1);
  line[dim] = keys.size(dim);
  const Tensor positions = at::arange(keys.size(dim), keys.options().dtype(kLong)).view(line);
  return scanned(positions * leads, dim, Scan::kMaximum);
}

/// The running largest of `keys`, as elements of `self`.
std::tuple<Tensor, Tensor> running_extreme(const char* op, const Tensor& self, const Tensor& keys,
                                           int64_t dim) {
  dim = wrap_dim(op, dim, self.dim());
  if (self.dim() == 0) return {self.clone(), self.new_zeros({}, kLong)};
  Tensor indices = leaders(keys, dim);
  // `gather` saves its indices, and the caller may write to these.
  return {self.gather(dim, indices.clone()), std::move(indices)};
}

/// Solves `r[k] = terms[k] + links[k] * r[k + 1]` along `dim`, where `links` is one shorter.
Tensor from_the_end(const Tensor& terms, const Tensor& links, int64_t dim) {
  const auto reversed = [&](const Tensor& x) { return x.movedim(dim, -1).flip(-1); };
  const Tensor factors = at::constant_pad_nd(reversed(links), {1, 0});
  return composite::recurrence(reversed(terms), factors).flip(-1).movedim(-1, dim);
}

}  // namespace

// Joining neighbours gives a problem half as long, whose answers are those at the odd positions.
Tensor composite::recurrence(const Tensor& terms, const Tensor& factors) {
  const int64_t length = terms.size(-1);
  if (length <= 1) return terms;
  const auto halves = [&](const Tensor& x) {
    const Tensor even_length = length % 2 == 0 ? x : at::constant_pad_nd(x, {0, 1});
    return std::tuple(even_length.slice(-1, 0, {}, 2), even_length.slice(-1, 1, {}, 2));
  };
  const auto [even_terms, odd_terms] = halves(terms);
  const auto [even_factors, odd_factors] = halves(factors);
  const Tensor odd = recurrence(odd_terms + odd_factors * even_terms, odd_factors * even_factors);
  const Tensor even =
      even_terms + at::constant_pad_nd(even_factors.slice(-1, 1) * odd.slice(-1, 0, -1), {1, 0});
  return at::stack({even, odd}, -1).flatten(-2).slice(-1, 0, length);
}

Tensor composite::running_product(const Tensor& self, int64_t dim) {
  if (!self.is_complex()) return scanned(self, dim, Scan::kProduct);
  if (self.numel() <= 1) return self.clone();
  const Tensor x = in_double(self).movedim(dim, -1);
  const Tensor start = at::constant_pad_nd(x.slice(-1, 0, 1), {0, x.size(-1) - 1});
  return recurrence(start, x).movedim(-1, dim).to(self.scalar_type()).contiguous();
}

Tensor composite::logcumsumexp(const Tensor& self, int64_t dim) {
  if (!self.is_floating_point()) fail_dtype("logcumsumexp", self.scalar_type());
  return scanned(self, wrap_dim("logcumsumexp", dim, self.dim()), Scan::kLogSumExp);
}

std::tuple<Tensor, Tensor> composite::cummax(const Tensor& self, int64_t dim) {
  return running_extreme("cummax", self, self.detach(), dim);
}

std::tuple<Tensor, Tensor> composite::cummin(const Tensor& self, int64_t dim) {
  return running_extreme("cummin", self, self.is_floating_point() ? -self.detach() : ~self, dim);
}

Tensor gradients::cumprod(const Tensor& grad, const Tensor& self, const Tensor& result,
                          int64_t dim) {
  if (self.numel() <= 1) return grad;
  const Tensor before =
      at::cat({at::ones_like(result.slice(dim, 0, 1)), result.slice(dim, 0, -1)}, dim);
  return before * from_the_end(in_double(grad), in_double(self.slice(dim, 1)), dim);
}

Tensor gradients::logcumsumexp(const Tensor& grad, const Tensor& self, int64_t dim) {
  if (self.numel() == 0) return grad;
  // The exponentials would magnify the rounding of the saved result.
  const Tensor x = at::atleast_1d(in_double(self)), y = x.logcumsumexp(dim);
  const Tensor finite = y.masked_fill(y == -INFINITY, 0);
  const Tensor links = (y.slice(dim, 0, -1) - finite.slice(dim, 1)).exp();
  return ((x - finite).exp() * from_the_end(at::atleast_1d(in_double(grad)), links, dim))
      .reshape(self.sizes());
}

}  // namespace at
