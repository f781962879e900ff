#include <atomic>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/optimizer/flat_operands.h"
#include "taper/aten/cpu/optimizer/kernels.gen.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/optimizer/unscale.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T>
bool multiply(T* values, int64_t count, T factor) {
  using V = Vec<T>;
  // Zero times a value is NaN unless the value is finite.
  V zeros = 0;
  for (int64_t i = 0; i < count; i += V::kLanes) {
    const V value = V::load(values + i, count - i);
    zeros = zeros | value * V(0);
    (value * V(factor)).store(values + i, count - i);
  }
  return !any(isnan(zeros));
}

}  // namespace

/// Multiplies a range of the only operand by `factor`, and returns whether all of it was finite.
bool unscale_range(const FlatOperands& gradient, int64_t begin, int64_t end, float factor) {
  return gradient.dtype() == kDouble
             ? multiply<double>(gradient.param<double>() + begin, end - begin, factor)
             : multiply<float>(gradient.param<float>() + begin, end - begin, factor);
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(unscale_range);

void unscale_all(ArrayRef<TensorBase> gradients, const TensorBase& found_inf,
                 const TensorBase& inv_scale) {
  constexpr int64_t kElementsPerTask = 1 << 16;
  const float factor = *inv_scale.const_data_ptr<float>();
  std::atomic<bool> is_finite = true;
  for (size_t i = 0; i < gradients.size(); ++i) {
    const FlatOperands gradient(i, {gradients});
    parallel_for(0, gradient.size(), kElementsPerTask, [&](int64_t begin, int64_t end) {
      if (!HWY_DYNAMIC_DISPATCH(unscale_range)(gradient, begin, end, factor)) is_finite = false;
    });
    gradient.commit();
  }
  if (!is_finite) *found_inf.data_ptr<float>() = 1;
}

}  // namespace at::cpu
#endif
