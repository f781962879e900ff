#include <algorithm>
#include <type_traits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/loss/kernels.gen.h"
#include "taper/aten/cpu/reduction/reducer.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/loss/squared_error.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {

// Squares in double, where the square of any float fits.
template <class T>
double squared_distance(const T* a, const T* b, int64_t n) {
  using Wide = Vec<double>;
  Wide low = 0, high = 0;
  for (int64_t i = 0; i < n; i += Vec<T>::kLanes) {
    const Vec<T> error = Vec<T>::load(a + i, n - i) - Vec<T>::load(b + i, n - i);
    if constexpr (std::is_same_v<T, double>) {
      low = mul_add(error, error, low);
    } else {
      const Wide lower = hn::PromoteLowerTo(Wide::Tag(), error.raw);
      const Wide upper = hn::PromoteUpperTo(Wide::Tag(), error.raw);
      low = mul_add(lower, lower, low);
      high = mul_add(upper, upper, high);
    }
  }
  return reduce_sum(low + high);
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {
namespace {

// Chunks have a fixed length, so that the result does not depend on the thread count.
template <class T>
double total_squared_distance(const T* a, const T* b, int64_t n) {
  constexpr int64_t kChunk = 8192, kChunksPerThread = 4;
  HWY_EXPORT_T(Distance, squared_distance<T>);
  if (n <= kChunk) return HWY_DYNAMIC_DISPATCH_T(Distance)(a, b, n);
  const int64_t chunks = (n - 1) / kChunk + 1;
  const Scratch<double> totals(chunks);
  parallel_for(0, chunks, kChunksPerThread, [&](int64_t begin, int64_t end) {
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      const int64_t at = chunk * kChunk;
      totals[chunk] = HWY_DYNAMIC_DISPATCH_T(Distance)(a + at, b + at, std::min(kChunk, n - at));
    }
  });
  return sum_of(totals.data(), chunks);
}

}  // namespace

void squared_error(const TensorBase& result, const TensorBase& self, const TensorBase& target,
                   double divisor) {
  const ScalarType dtype = compute_type(self.scalar_type());
  const MemoryFormat format = self.suggest_memory_format();
  const TensorBase a = dense(self, dtype, format), b = dense(target, dtype, format);
  const double total = visit_floating(dtype, "mse_loss", [&]<class T>() {
    return total_squared_distance(a.const_data_ptr<T>(), b.const_data_ptr<T>(), a.numel());
  });
  const double loss = total / divisor;
  convert(result.data_ptr(), result.scalar_type(), 1, &loss, kDouble, 1, 1);
}

}  // namespace at::cpu
#endif
