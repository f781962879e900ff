#include <string_view>
#include <tuple>

#include "taper/aten/core/error.h"
#include "taper/aten/ops/indexing/gradients.h"
#include "taper/aten/ops/indexing/ops.gen.h"
#include "taper/aten/ops/reduction/composites.h"

namespace at {
namespace {

/// Multiplies together the elements of `src` that go to each position, and gives 1 where none does.
Tensor scattered_products(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  // Each round doubles the reach within a run of equal indices. The last write stays, and has it
  // all.
  const auto [places, order] = index.sort(dim);
  Tensor products = src.gather(dim, order);
  for (int64_t reach = 1; reach < index.size(dim); reach *= 2) {
    const Tensor is_same_run = places.slice(dim, reach) == places.slice(dim, 0, -reach);
    const Tensor earlier = products.slice(dim, 0, -reach).masked_fill(~is_same_run, 1);
    products = at::cat({products.slice(dim, 0, reach), products.slice(dim, reach) * earlier}, dim);
  }
  return at::ones_like(self).scatter(dim, places, products);
}

/// `scatter_reduce` for a `src` of the sizes of `index`.
Tensor combined(const char* op, const Tensor& self, int64_t dim, const Tensor& index,
                const Tensor& src, std::string_view reduce, bool include_self) {
  TORCH_CHECK(self.scalar_type() == src.scalar_type(), op, ": expected self and the source to ",
              "have one dtype, but got ", self.scalar_type(), " and ", src.scalar_type());
  if (reduce == "amax" || reduce == "amin") {
    return internal::scatter_extreme(self, dim, index, src, reduce == "amax", include_self);
  }
  const bool multiplies = reduce == "prod";
  TORCH_CHECK(multiplies || reduce == "sum" || reduce == "mean", op,
              ": reduce argument must be sum, prod, mean, amax or amin, but got ", reduce);
  const Tensor start =
      composite::widened(include_self ? self : self.scatter(dim, index, multiplies ? 1 : 0));
  if (multiplies)
    return (start * scattered_products(start, dim, index, composite::widened(src)))
        .to(self.scalar_type());
  const Tensor sums = start.scatter_add(dim, index, composite::widened(src));
  if (reduce == "sum") return sums.to(self.scalar_type());
  const Tensor counts = at::full_like(self, include_self, kLong)
                            .scatter_add_(dim, index, at::ones_like(index, kLong))
                            .clamp_min_(1);
  return (self.is_floating_point() ? sums / counts : sums.div(counts, "floor"))
      .to(self.scalar_type());
}

}  // namespace

Tensor composite::scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index,
                                 const Tensor& src, std::string_view reduce, bool include_self) {
  const char* op = "scatter_reduce";
  const Tensor places = at::atleast_1d(index);
  Tensor values = at::atleast_1d(src);
  for (int64_t d = 0; d < places.dim(); ++d) {
    TORCH_CHECK(places.dim() == values.dim() && places.size(d) <= values.size(d), op, ": index ",
                index.sizes(), " must have the dimensions of src ", src.sizes(), " and fit in it");
    if (places.size(d) < values.size(d)) values = values.narrow(d, 0, places.size(d));
  }
  const Tensor result =
      combined(op, at::atleast_1d(self), dim, places, values, reduce, include_self);
  return self.dim() == 0 ? result.squeeze() : result;
}

Tensor composite::scatter_combining(const Tensor& self, int64_t dim, const Tensor& index,
                                    const Tensor& src, std::string_view reduce) {
  TORCH_CHECK(reduce == "add" || reduce == "multiply",
              "scatter: reduce argument must be either add or multiply, but got ", reduce);
  return self.scatter_reduce(dim, index, src, reduce == "add" ? "sum" : "prod");
}

Tensor composite::index_reduce(const Tensor& self, int64_t dim, const Tensor& index,
                               const Tensor& source, std::string_view reduce, bool include_self) {
  const char* op = "index_reduce";
  dim = wrap_dim(op, dim, self.dim());
  const Tensor target = at::atleast_1d(self), values = at::atleast_1d(source);
  DimVector sizes(target.sizes()), line(target.dim(), 1);
  sizes[dim] = line[dim] = index.numel();
  TORCH_CHECK(index.dim() <= 1 && values.sizes() == sizes, op, ": expected a vector of indices ",
              "and a source of sizes ", IntArrayRef(sizes), ", but got ", index.sizes(), " and ",
              source.sizes());
  const Tensor result =
      combined(op, target, dim, index.view(line).expand(sizes), values, reduce, include_self);
  return self.dim() == 0 ? result.squeeze() : result;
}

Tensor composite::scatter_extreme(const Tensor& self, int64_t dim, const Tensor& index,
                                  const Tensor& src, bool largest, bool include_self) {
  if (self.is_cpu()) {
    // Any of the values that reach a place can stand in for the one that takes no part.
    const Tensor start = include_self ? self : self.scatter(dim, index, src);
    return internal::scatter_best(start, dim, index, src, largest);
  }
  // The last write stays, so the winners go last, and NaNs after them.
  const Tensor order = (largest ? src : src.is_floating_point() ? -src : ~src).argsort(dim);
  const Tensor best = self.scatter(dim, index.gather(dim, order), src.gather(dim, order));
  if (!include_self) return best;
  return largest ? best.maximum(self) : best.minimum(self);
}

std::tuple<Tensor, Tensor> gradients::scatter_extreme(const Tensor& grad, const Tensor& self,
                                                      int64_t dim, const Tensor& index,
                                                      const Tensor& src, const Tensor& result,
                                                      bool include_self) {
  const Tensor self_wins = (self == result) | self.isnan();
  if (!include_self) self_wins.scatter_(dim, index, false);
  const Tensor src_wins = (src == result.detach().gather(dim, index)) | src.isnan();
  const Tensor ties = self_wins.to(kLong).scatter_add_(dim, index, src_wins.to(kLong));
  const Tensor share = composite::widened(grad) / ties;
  return {at::where(self_wins, share, 0), at::where(src_wins, share.gather(dim, index), 0)};
}

}  // namespace at
