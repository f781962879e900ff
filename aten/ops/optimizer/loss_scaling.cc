#include <algorithm>

#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/aten/ops/reduction/composites.h"

namespace at::composite {
namespace {

/// Views the only element of `tensor` without dimensions.
Tensor only_element(const char* op, const char* name, const Tensor& tensor) {
  TORCH_CHECK(tensor.numel() == 1, op, ": ", name, " must be a 1-element tensor, but has sizes ",
              tensor.sizes());
  return tensor.view({});
}

}  // namespace

void unscale(TensorList self, const Tensor& found_inf, const Tensor& inv_scale) {
  const char* op = "_amp_foreach_non_finite_check_and_unscale_";
  const Tensor found = only_element(op, "found_inf", found_inf),
               factor = only_element(op, "inv_scale", inv_scale);
  for (const Tensor& gradient : self) {
    TORCH_CHECK(gradient.is_floating_point(), op, ": expected floating tensors, but got ",
                gradient.scalar_type());
  }
  // An outside backend need not have the fused kernel.
  const auto fits = [&](const Tensor& tensor) {
    return tensor.device() == found.device() && !tensor.is_encoded() && !tensor.is_neg();
  };
  if ((found.is_cpu() || found.is_cuda()) && found.scalar_type() == kFloat &&
      factor.scalar_type() == kFloat && fits(factor) && std::ranges::all_of(self, fits)) {
    return internal::unscale_all(self, found, factor);
  }
  for (const Tensor& gradient : self) {
    found.masked_fill_(~gradient.isfinite().all(), 1);
    // The factor may be too small for a half type.
    gradient.copy_(widened(gradient) * factor);
  }
}

Tensor update_scale(const Tensor& self, const Tensor& growth_tracker, const Tensor& found_inf,
                    double scale_growth_factor, double scale_backoff_factor,
                    int64_t growth_interval) {
  const char* op = "_amp_update_scale_";
  const Tensor scale = only_element(op, "the scale", self),
               steps = only_element(op, "growth_tracker", growth_tracker);
  const Tensor failed = only_element(op, "found_inf", found_inf) != 0;
  const Tensor is_due = steps.add_(1) == growth_interval, grown = scale * scale_growth_factor;
  scale.copy_(at::where(failed, scale * scale_backoff_factor,
                        at::where(is_due & grown.isfinite(), grown, scale)));
  steps.masked_fill_(failed | is_due, 0);
  return self;
}

}  // namespace at::composite
