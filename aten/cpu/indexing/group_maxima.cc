#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/indexing/kernels.gen.h"

namespace at::cpu {

void locate_group_maxima(const TensorBase& result, const TensorBase& rows, const TensorBase& groups,
                         int64_t count) {
  const TensorBase values = dense(rows, compute_type(rows.scalar_type()));
  const TensorBase members = dense(groups, kLong);
  const int64_t height = rows.size(0), width = rows.size(1);
  const int64_t* group_of = members.const_data_ptr<int64_t>();
  std::fill_n(result.data_ptr<int64_t>(), result.numel(), 0);

  // Threads take columns, in runs that fill cache lines.
  constexpr int64_t kGrain = 1 << 16, kFewestColumns = 32;
  visit_floating(values.scalar_type(), "embedding_bag", [&]<class T>() {
    parallel_for(0, width, kGrain / (height + 1) + kFewestColumns, [&](int64_t begin, int64_t end) {
      const int64_t columns = end - begin;
      std::vector<T> maxima(count * columns, -std::numeric_limits<T>::infinity());
      // Going backwards and yielding to ties leaves the first, even among infinities.
      for (int64_t i = height - 1; i >= 0; --i) {
        const T* row = values.const_data_ptr<T>() + i * width + begin;
        T* best = maxima.data() + group_of[i] * columns;
        int64_t* found = result.data_ptr<int64_t>() + group_of[i] * width + begin;
#pragma omp simd
        for (int64_t j = 0; j < columns; ++j) {
          const bool wins = (row[j] >= best[j]) | std::isnan(row[j]);
          found[j] += (i - found[j]) & -int64_t{wins};
          best[j] = std::isnan(row[j]) ? row[j] : std::max(best[j], row[j]);
        }
      }
    });
  });
}

}  // namespace at::cpu
