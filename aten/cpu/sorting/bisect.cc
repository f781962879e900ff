#include <algorithm>
#include <cmath>
#include <functional>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/sorting/kernels.gen.h"

namespace at::cpu {
namespace {

// A search is a chain of loads that wait for each other, so this many go side by side.
constexpr int64_t kAbreast = 32;
constexpr int64_t kGrain = 2048;

template <class T, class Precedes>
void search(int64_t* counts, const T* values, int64_t size, const T* sorted, int64_t length,
            Precedes precedes) {
  std::fill_n(counts, size, 0);
  for (int64_t left = length; left > 0;) {
    const int64_t step = std::max<int64_t>(left / 2, 1);
    for (int64_t i = 0; i < size; ++i) {
      counts[i] += step & -int64_t{precedes(sorted[counts[i] + step - 1], values[i])};
    }
    left -= step;
  }
  for (int64_t i = 0; i < size; ++i) {
    if (std::isnan(values[i])) counts[i] = length;
  }
}

}  // namespace

void bisect(const TensorBase& result, const TensorBase& sorted, const TensorBase& values,
            bool right) {
  const ScalarType dtype = values.scalar_type();
  const TensorBase lines = dense(sorted, dtype), wanted = dense(values, dtype);
  const int64_t length = sorted.size(-1), per_line = values.size(-1);
  visit_dtype<float, double, int64_t>(dtype, "searchsorted", [&]<class T>() {
    parallel_for(0, result.numel(), kGrain, [&](int64_t first, int64_t end) {
      while (first < end) {
        const int64_t size = std::min({kAbreast, end - first, per_line - first % per_line});
        const auto search_by = [&](auto precedes) {
          search(result.data_ptr<int64_t>() + first, wanted.const_data_ptr<T>() + first, size,
                 lines.const_data_ptr<T>() + first / per_line * length, length, precedes);
        };
        right ? search_by(std::less_equal()) : search_by(std::less());
        first += size;
      }
    });
  });
}

}  // namespace at::cpu
