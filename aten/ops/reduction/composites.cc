#include "taper/aten/ops/reduction/composites.h"

#include <cmath>

#include "taper/aten/ops/reduction/dim_set.h"
#include "taper/aten/ops/reduction/ops.gen.h"
#include "taper/aten/ops/reduction/shapes.h"

namespace at::composite {
namespace {

using Locate = std::tuple<Tensor, Tensor> (*)(const Tensor&, int64_t, bool);

Tensor index_of_extreme(const char* op, Locate locate, const Tensor& self,
                        std::optional<int64_t> dim, bool keepdim) {
  TORCH_CHECK(self.scalar_type() != kBool, op,
              ": does not support bool input; convert the tensor with to()");
  const IntArrayRef dims = dim ? IntArrayRef(*dim) : IntArrayRef();
  shape::check_has_elements(op, self, dims);
  const AutoDispatchBelowAutograd untracked;
  if (dim) return std::get<1>(locate(self, wrap_dim(op, *dim, self.dim()), keepdim));
  const Tensor index = std::get<1>(locate(self.reshape({-1}), 0, false));
  return keepdim ? index.view(DimVector(self.dim(), 1)) : index;
}

// Tells whether every element along `dims` is nonzero, or whether some is.
Tensor quantify(const char* op, bool every, const Tensor& self, OptionalIntArrayRef dims,
                bool keepdim) {
  // Byte masks predate Bool, and stay bytes.
  const ScalarType dtype = self.scalar_type() == kByte ? kByte : kBool;
  if (dims && dims->empty()) return self.ne(0).to(dtype);
  const DimSet reduced(op, dims, self.dim());
  const Tensor count = self.count_nonzero(dims.value_or(IntArrayRef()));
  const Tensor truth = (every ? count.eq(reduced.length(self.sizes())) : count.ne(0)).to(dtype);
  return keepdim ? truth.view(reduced.remaining(self.sizes(), true)) : truth;
}

}  // namespace

Tensor max(const Tensor& self) {
  shape::check_has_elements("max", self, std::nullopt);
  return self.amax();
}

Tensor min(const Tensor& self) {
  shape::check_has_elements("min", self, std::nullopt);
  return self.amin();
}

Tensor argmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return index_of_extreme("argmax", at::max, self, dim, keepdim);
}

Tensor argmin(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return index_of_extreme("argmin", at::min, self, dim, keepdim);
}

Tensor all_dims(const Tensor& self, OptionalIntArrayRef dim, bool keepdim) {
  return quantify("all", /*every=*/true, self, dim, keepdim);
}

Tensor any_dims(const Tensor& self, OptionalIntArrayRef dim, bool keepdim) {
  return quantify("any", /*every=*/false, self, dim, keepdim);
}

Tensor logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim) {
  const DimVector sizes = DimSet("logsumexp", dim, self.dim()).remaining(self.sizes(), keepdim);
  const ScalarType dtype =
      self.is_floating_point() ? self.scalar_type() : get_default_dtype_as_scalartype();
  if (self.numel() == 0) return at::full(sizes, -INFINITY, self.options().dtype(dtype));
  const Tensor x = self.to(compute_type(dtype));
  const Tensor peak = x.amax(dim, true);
  const Tensor shift = at::where(at::isinf(peak), 0, peak);
  return (x - shift).exp_().sum(dim, keepdim).log_().add_(shift.view(sizes)).to(dtype);
}

Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord, OptionalIntArrayRef dim,
                          bool keepdim, std::optional<ScalarType> dtype) {
  constexpr const char* kOp = "linalg_vector_norm";
  const ScalarType type = dtype.value_or(self.scalar_type());
  TORCH_CHECK(self.is_floating_point(), kOp, ": Expected a floating point tensor, but got ",
              self.scalar_type(), "; convert it with to()");
  TORCH_CHECK(promoteTypes(self.scalar_type(), type) == type, kOp, ": the input's dtype ",
              self.scalar_type(), " should be convertible without narrowing to ", type);
  const double order = ord.toDouble();
  if (order < 0 || std::isinf(order)) shape::check_has_elements(kOp, self, dim);

  const Tensor x = self.to(type);
  const IntArrayRef dims = dim.value_or(IntArrayRef());
  if (order == 2) return internal::euclidean_norm(x, dims, keepdim);
  if (order == 1) return x.abs().sum(dims, keepdim);
  if (order == INFINITY) return x.abs().amax(dims, keepdim);
  if (order == -INFINITY) return x.abs().amin(dims, keepdim);
  return internal::power_norm(x, order, dims, keepdim);
}

Tensor power_norm(const Tensor& self, double ord, IntArrayRef dim, bool keepdim) {
  if (ord == 0 || self.numel() == 0) return self.ne(0).sum(dim, keepdim, self.scalar_type());
  // In units of the dominant element, no power exceeds 1.
  const Tensor size = widened(self).abs();
  const Tensor dominant = ord > 0 ? size.amax(dim, true) : size.amin(dim, true);
  const Tensor unit = at::where(at::isinf(dominant) | (dominant == 0), 1, dominant);
  const Tensor ratio = (size / unit).pow_(ord).sum(dim, keepdim).pow_(1 / ord);
  return (ratio * unit.view(ratio.sizes())).to(self.scalar_type());
}

}  // namespace at::composite
