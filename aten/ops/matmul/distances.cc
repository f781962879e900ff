#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "taper/aten/core/error.h"
#include "taper/aten/ops/matmul/gradients.h"
#include "taper/aten/ops/matmul/ops.gen.h"
#include "taper/aten/ops/reduction/composites.h"
#include "taper/aten/ops/reduction/gradients.h"

namespace at {
namespace {

using composite::in_double;
using composite::widened;

/// How many rows of `x1` to subtract `x2` from at a time. The two have the same batch sizes.
int64_t rows_per_block(const Tensor& x2) {
  // A CPU wants a block in its cache, and a GPU wants few launches.
  const int64_t elements = x2.is_cpu() ? 1 << 18 : 1 << 24;
  return std::max<int64_t>(elements / std::max<int64_t>(x2.numel(), 1), 1);
}

/// The [..., n, m, d] differences between the rows of [..., n, d] and [..., m, d].
Tensor differences(const Tensor& x1, const Tensor& x2) {
  return x1.unsqueeze(-2) - x2.unsqueeze(-3);
}

bool has_many_rows(const Tensor& x1, const Tensor& x2) {
  constexpr int64_t kFewRows = 25;
  return std::max(x1.size(-2), x2.size(-2)) > kFewRows;
}

/// Whether the squares of the differences between such coordinates, and their sums, are all normal
/// numbers or zero.
bool is_moderate(const Tensor& x) {
  const double bound = x.scalar_type() == kDouble ? 0x1p400 : 0x1p39;
  const Tensor sizes = widened(x.detach()).abs();
  return ((sizes <= bound) & ((sizes >= 1 / bound) | (sizes == 0))).all().item<bool>();
}

bool suits_kernels(const Tensor& x1, const Tensor& x2, double p) {
  return x1.is_cpu() && (p == 1 || p == 2) && x1.numel() > 0 && x2.numel() > 0 && is_moderate(x1) &&
         is_moderate(x2);
}

Tensor matrices(const Tensor& x) { return x.reshape({-1, x.size(-2), x.size(-1)}); }

/// Both sets of points in double, measured from among them. The terms of a product that stands for
/// differences cancel for near points.
std::pair<Tensor, Tensor> centered(const Tensor& x1, const Tensor& x2) {
  const Tensor center = x2.detach().mean(-2, true, kDouble);
  const Tensor origin = at::where(center.isfinite(), center, 0);
  return {x1 - origin, x2 - origin};
}

/// Expands `|a - b|^2` into a matrix product.
Tensor euclidean_by_product(const Tensor& x1, const Tensor& x2) {
  const auto [a, b] = centered(x1, x2);
  const Tensor lengths = a.square().sum(-1, true) + b.square().sum(-1).unsqueeze(-2);
  const Tensor squares = lengths.sub(a.matmul(b.transpose(-1, -2)), 2);
  // What is within rounding of zero is zero, where a distance has the gradient zero.
  const Tensor coincide = (squares <= lengths.detach() * 0x1p-49) & lengths.isfinite();
  return squares.masked_fill(coincide, 1).sqrt().masked_fill(coincide, 0);
}

std::tuple<Tensor, Tensor> gradients_by_blocks(const Tensor& grad, const Tensor& x1,
                                               const Tensor& x2, const Tensor& result, double p) {
  const int64_t rows = rows_per_block(x2);
  const std::vector<Tensor> seeds = grad.split(rows, -2), lengths = result.split(rows, -2);
  std::vector<Tensor> blocks = x1.split(rows, -2);
  Tensor second = at::zeros_like(x2);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Tensor offsets = differences(blocks[i], x2);
    const Tensor slopes =
        std::isinf(p) ? offsets.sign() * gradients::extreme(seeds[i], offsets.abs(), lengths[i], -1)
                      : gradients::norm(seeds[i], offsets, lengths[i], p, -1);
    blocks[i] = slopes.sum(-2);
    second = second - slopes.sum(-3);
  }
  return {at::cat(blocks, -2), second};
}

}  // namespace

Tensor composite::cdist(const Tensor& x1, const Tensor& x2, double p,
                        std::optional<int64_t> compute_mode) {
  TORCH_CHECK(x1.dim() >= 2 && x2.dim() >= 2 && x1.size(-1) == x2.size(-1), "cdist: X1 and X2 ",
              "must be at least 2D and have the same number of columns, but got ", x1.sizes(),
              " and ", x2.sizes());
  TORCH_CHECK(x1.is_floating_point() && x1.scalar_type() == x2.scalar_type(), "cdist: X1 and X2 ",
              "must have one floating-point dtype, but got ", x1.scalar_type(), " and ",
              x2.scalar_type());
  TORCH_CHECK(p >= 0, "cdist only supports non-negative p values, but got ", p);
  enum : int64_t { kProductForManyRows, kAlwaysProduct, kNeverProduct };
  const int64_t method = compute_mode.value_or(kProductForManyRows);
  TORCH_CHECK(method >= kProductForManyRows && method <= kNeverProduct,
              "cdist: possible modes: 0, 1, 2, but was: ", method);
  const DimVector batch = broadcast_sizes("cdist", x1.sizes().slice(0, x1.dim() - 2),
                                          x2.sizes().slice(0, x2.dim() - 2));

  // Subtracting floats in registers is faster than a product of doubles.
  const auto prefers_product = [&] {
    return has_many_rows(x1, x2) && (x1.scalar_type() == kDouble || !suits_kernels(x1, x2, p));
  };
  if (p == 2 &&
      (method == kAlwaysProduct || (method == kProductForManyRows && prefers_product()))) {
    return euclidean_by_product(x1, x2).to(x1.scalar_type());
  }
  const auto batched = [&](const Tensor& x) {
    DimVector sizes = batch;
    sizes.insert(sizes.end(), x.sizes().end() - 2, x.sizes().end());
    return widened(x).expand(sizes);
  };
  // Points without coordinates coincide, though the largest of no differences has no value.
  return internal::direct_distances(batched(x1), batched(x2), x1.size(-1) == 0 ? 1 : p)
      .to(x1.scalar_type());
}

Tensor composite::direct_distances(const Tensor& x1, const Tensor& x2, double p) {
  if (suits_kernels(x1, x2, p)) {
    DimVector sizes(x1.sizes());
    sizes.back() = x2.size(-2);
    return internal::sum_differences(matrices(x1).contiguous(), matrices(x2).contiguous(), p == 2)
        .view(sizes);
  }
  std::vector<Tensor> blocks = x1.split(rows_per_block(x2), -2);
  for (Tensor& block : blocks) block = at::linalg_vector_norm(differences(block, x2), p, -1);
  return at::cat(blocks, -2);
}

std::tuple<Tensor, Tensor> gradients::distances(const Tensor& grad, const Tensor& x1,
                                                const Tensor& x2, const Tensor& result, double p) {
  if (!suits_kernels(x1, x2, p)) return gradients_by_blocks(grad, x1, x2, result, p);
  const Tensor weights = matrices(at::where(result == 0, 0, p == 2 ? grad / result : grad));
  const Tensor a = matrices(x1).contiguous(), b = matrices(x2).contiguous();
  return {internal::weigh_differences(weights, a, b, p == 2).view(x1.sizes()),
          internal::weigh_differences(weights.mT(), b, a, p == 2).view(x2.sizes())};
}

std::tuple<Tensor, Tensor> gradients::differentiable_distances(const Tensor& grad, const Tensor& x1,
                                                               const Tensor& x2,
                                                               const Tensor& result, double p) {
  // A graph would keep every block of differences. Floats lose nothing in a product of doubles.
  if (p != 2 || x1.scalar_type() == kDouble || !has_many_rows(x1, x2)) {
    return gradients_by_blocks(grad, x1, x2, result, p);
  }
  const auto [a, b] = centered(x1, x2);
  const Tensor coincide = result == 0;
  const Tensor weights = in_double(grad).masked_fill(coincide, 0) / result.masked_fill(coincide, 1);
  return {(a * weights.sum(-1, true) - weights.matmul(b)).to(kFloat),
          (b * weights.mT().sum(-1, true) - weights.mT().matmul(a)).to(kFloat)};
}

}  // namespace at
