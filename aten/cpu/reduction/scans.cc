// Running results along a line.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "taper/aten/core/small_vector.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/reduction/kernels.gen.h"
#include "taper/aten/cpu/reduction/lines.h"
#include "taper/aten/ops/reduction/running_fold.h"

namespace at::cpu {
namespace {

// Lines that lie side by side advance together, so that each cache line is read once.
constexpr int64_t kGroup = 256;
constexpr int64_t kGrain = 16384;

template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, T, double>;

// A running result that is wider than its elements.
template <Scan kScan, class T>
struct Running {
  using Fold = scalar_math::RunningFold<kScan, Wide<T>>;

  T add(T x) { return static_cast<T>(total = Fold::merge(total, x)); }

  typename Fold::Total total = Fold::identity();
};

// Doubles have no wider type, so what the additions round away is summed beside them.
template <>
struct Running<Scan::kSum, double> {
  double add(double x) {
    const double next = sum + x, taken = next - sum;
    lost += (sum - (next - taken)) + (x - taken);
    sum = next;
    return std::isfinite(sum) ? sum + lost : sum;
  }

  double sum, lost;
};

// The position of the last value that was NaN or no less than any before it.
template <class T>
struct Leader {
  int64_t add(T x) {
    if (x >= best || std::isnan(x)) {
      best = x;
      leader = position;
    }
    ++position;
    return leader;
  }

  T best = scalar_math::RunningFold<Scan::kMaximum, Wide<T>>::identity();
  int64_t leader = 0, position = 0;
};

template <class State, class Out, class T>
void accumulate(Out* out, const T* x, const Lines& lines) {
  lines.for_each_group(kGroup, kGrain, [&](int64_t first, int64_t count) {
    int64_t at = lines.start(first);
    if (lines.step == 1) {
      State total{};
      for (int64_t i = at; i < at + lines.length; ++i) out[i] = total.add(x[i]);
      return;
    }
    SmallVector<State, 8> totals(count, State{});
    for (int64_t i = 0; i < lines.length; ++i, at += lines.step) {
      for (int64_t j = 0; j < count; ++j) out[at + j] = totals[j].add(x[at + j]);
    }
  });
}

}  // namespace

void cumsum(const TensorBase& result, const TensorBase& self, int64_t dim,
            std::optional<ScalarType> /*dtype*/) {
  if (self.numel() == 0) return;
  const ScalarType dtype = holding_type(result.scalar_type());
  const TensorBase input = dense(result.scalar_type() == kBool ? dense(self, kBool) : self, dtype);
  const StagedOutput out(result, dtype);
  visit_dtype<float, double, int64_t>(dtype, "cumsum", [&]<class T>() {
    accumulate<Running<Scan::kSum, T>>(out.data<T>(), input.const_data_ptr<T>(),
                                       Lines(self.sizes(), dim));
  });
  out.commit();
}

void running_leaders(const TensorBase& result, const TensorBase& self, int64_t dim) {
  if (self.numel() == 0) return;
  const TensorBase input = dense(self, holding_type(self.scalar_type()));
  visit_dtype<float, double, int64_t>(input.scalar_type(), "cummax", [&]<class T>() {
    accumulate<Leader<T>>(result.data_ptr<int64_t>(), input.const_data_ptr<T>(),
                          Lines(self.sizes(), dim));
  });
}

void running_fold(const TensorBase& result, const TensorBase& self, int64_t dim, int scan) {
  if (self.numel() == 0) return;
  const TensorBase input = dense(self, self.scalar_type());
  visit_dtype<float, double, int64_t>(self.scalar_type(), "scan", [&]<class T>() {
    const auto run = Scan{scan} == Scan::kProduct ? accumulate<Running<Scan::kProduct, T>, T, T>
                     : Scan{scan} == Scan::kMaximum
                         ? accumulate<Running<Scan::kMaximum, T>, T, T>
                         : accumulate<Running<Scan::kLogSumExp, T>, T, T>;
    run(result.data_ptr<T>(), input.const_data_ptr<T>(), Lines(self.sizes(), dim));
  });
}

}  // namespace at::cpu
