#include "taper/aten/ops/softmax/shapes.h"

namespace at::shape {

std::array<Spec, 2> normalized(const char* op, const TensorBase& self, int64_t dim) {
  dim = wrap_dim(op, dim, self.dim());
  TORCH_CHECK_NOT_IMPLEMENTED(self.is_floating_point(), op, ": not implemented for '",
                              self.scalar_type(), "'; pass a floating point dtype");
  DimVector lines(self.sizes());
  if (self.dim() > 0 && lines[dim] > 0) lines[dim] = 1;
  return {Spec(self.sizes(), self.scalar_type()), Spec(lines, kBool)};
}

}  // namespace at::shape
