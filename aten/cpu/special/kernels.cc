#include <cmath>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/random/dense_output.h"
#include "taper/aten/cpu/special/kernels.gen.h"
#include "taper/aten/cpu/special/vectors.h"

namespace at::cpu {

void evaluate_special(const TensorBase& out, const TensorBase& x, const TensorBase& y, int function,
                      int order, ScalarType /*dtype*/) {
  constexpr int64_t kGrain = 512;
  const TensorBase first = laid_out_like(out, x, kDouble);
  const TensorBase second = y.defined() ? laid_out_like(out, y, kDouble) : first;
  const double *xs = first.const_data_ptr<double>(), *ys = second.const_data_ptr<double>();
  const auto special = static_cast<Special>(function);
  parallel_for(0, out.numel(), kGrain, [&](int64_t begin, int64_t end) {
    write_tiles<double>(out, begin, end, [&](double* tile, int64_t start, int64_t count) {
      evaluate_in_vectors(special, order, out.scalar_type() == kDouble, tile, xs + start, count);
      for (int64_t i = 0; i < count; ++i) {
        if (!std::isnan(tile[i])) continue;
        tile[i] = scalar_math::value_of(special, xs[start + i], ys[start + i], order);
      }
    });
  });
}

}  // namespace at::cpu
