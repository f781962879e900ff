#include "taper/aten/ops/loss/shapes.h"

#include "taper/aten/core/reduction.h"

namespace at::shape {

void check_reduction(const char* op, int64_t reduction) {
  TORCH_CHECK(reduction >= 0 && reduction < Reduction::END, op, ": ", reduction,
              " is not a reduction; pass at::Reduction::None, Mean or Sum");
}

void check_class_scores(const char* op, const TensorBase& self, const TensorBase& weight) {
  TORCH_CHECK_VALUE(self.dim() > 0, op, ": Expected 1 or more dimensions, but the input has none");
  TORCH_CHECK_NOT_IMPLEMENTED(self.is_floating_point(), op, ": not implemented for '",
                              self.scalar_type(), "'; convert the input with to()");
  const int64_t classes = self.size(class_dim(self.dim()));
  TORCH_CHECK(!weight.defined() || (weight.dim() == 1 && weight.numel() == classes), op,
              ": weight tensor should be defined either for all ", classes,
              " classes or no classes, but got one of sizes ", weight.sizes());
}

Spec class_loss(const char* op, const TensorBase& self, const TensorBase& target,
                const TensorBase& weight, int64_t reduction) {
  check_reduction(op, reduction);
  check_class_scores(op, self, weight);
  TORCH_CHECK(target.scalar_type() == kLong || target.scalar_type() == kByte, op,
              ": expected target dtype to be Long or Byte, but got ", target.scalar_type(),
              "; convert class indices with to(torch::kLong)");
  TORCH_CHECK(!weight.defined() || weight.scalar_type() == self.scalar_type(), op,
              ": expected scalar type ", self.scalar_type(), " for the weight but found ",
              weight.scalar_type());

  DimVector samples(self.sizes());
  samples.erase(samples.begin() + class_dim(self.dim()));
  if (self.dim() > 1 && target.dim() > 0) {
    TORCH_CHECK_VALUE(self.size(0) == target.size(0), op, ": Expected input batch_size (",
                      self.size(0), ") to match target batch_size (", target.size(0), ")");
  }
  const bool lone_sample = self.dim() == 1 && target.dim() == 1 && target.numel() == 1;
  TORCH_CHECK(lone_sample || target.sizes().equals(samples), op, ": size mismatch: input ",
              self.sizes(), " needs class indices of sizes ", samples, " but got ", target.sizes(),
              "; multi-target not supported");
  if (reduction != Reduction::None) samples.clear();
  return {samples, self.scalar_type()};
}

}  // namespace at::shape
