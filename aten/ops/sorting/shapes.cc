#include "taper/aten/ops/sorting/shapes.gen.h"

namespace at::shape {

std::array<Spec, 2> sort(const TensorBase& self, int64_t dim, bool /*descending*/) {
  wrap_dim("sort", dim, self.dim());
  return {Spec(self.sizes(), self.scalar_type()), Spec(self.sizes(), kLong)};
}

std::array<Spec, 2> topk(const TensorBase& self, int64_t k, int64_t dim, bool /*largest*/,
                         bool /*sorted*/) {
  dim = wrap_dim("topk", dim, self.dim());
  const int64_t length = self.dim() > 0 ? self.size(dim) : 1;
  TORCH_CHECK(k >= 0 && k <= length, "topk: selected index k out of range: got ", k,
              " for dimension ", dim, " of ", self.sizes());
  DimVector sizes(self.sizes());
  if (self.dim() > 0) sizes[dim] = k;
  return {Spec(sizes, self.scalar_type()), Spec(sizes, kLong)};
}

}  // namespace at::shape
