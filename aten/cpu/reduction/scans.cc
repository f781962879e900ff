// The reductions that walk a line in order: scans, and extremes with their positions.
#include <algorithm>
#include <cmath>
#include <functional>
#include <type_traits>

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

// The one of float, double and int64_t that holds every value of `dtype`.
ScalarType scan_type(ScalarType dtype) {
  return isFloatingType(dtype) ? compute_type(dtype) : kLong;
}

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
    State totals[kGroup]{};
    for (int64_t i = 0; i < lines.length; ++i, at += lines.step) {
      // Large buffers are aligned alike, and a load that closely follows a store to a like address
      // waits for it. So a row's results are stored after all its loads.
      Out row[kGroup];
#pragma omp simd
      for (int64_t j = 0; j < count; ++j) row[j] = totals[j].add(x[at + j]);
      std::copy_n(row, count, out + at);
    }
  });
}

// `holds(best, x)` says that x is no better. It is false for NaN, so the first NaN wins and stays.
template <class T, class Holds>
void locate(T* values, int64_t* indices, const T* x, const Lines& lines, Holds holds) {
  const auto offer = [holds](T value, int64_t i, T& best, int64_t& index) {
    if (!holds(best, value) && !std::isnan(best)) {
      best = value;
      index = i;
    }
  };
  lines.for_each_group(kGroup, kGrain, [&](int64_t first, int64_t count) {
    const T* line = x + lines.start(first);
    if (lines.step == 1) {
      T best = line[0];
      int64_t index = 0;
      for (int64_t i = 1; i < lines.length; ++i) offer(line[i], i, best, index);
      values[first] = best;
      indices[first] = index;
      return;
    }
    std::copy_n(line, count, values + first);
    std::fill_n(indices + first, count, 0);
    for (int64_t i = 1; i < lines.length; ++i) {
      const T* row = line + i * lines.step;
      for (int64_t j = 0; j < count; ++j) offer(row[j], i, values[first + j], indices[first + j]);
    }
  });
}

template <class Holds>
void locate(const char* op, const TensorBase& values, const TensorBase& indices,
            const TensorBase& self, int64_t dim, Holds holds) {
  const ScalarType dtype = scan_type(self.scalar_type());
  const TensorBase input = dense(self, dtype);
  const StagedOutput out(values, dtype);
  visit_dtype<float, double, int64_t>(dtype, op, [&]<class T>() {
    locate(out.data<T>(), indices.data_ptr<int64_t>(), input.const_data_ptr<T>(),
           Lines(self.sizes(), dim), holds);
  });
  out.commit();
}

}  // namespace

void max_dim(const TensorBase& values, const TensorBase& indices, const TensorBase& self,
             int64_t dim, bool /*keepdim*/) {
  locate("max", values, indices, self, dim, std::greater_equal<>());
}

void min_dim(const TensorBase& values, const TensorBase& indices, const TensorBase& self,
             int64_t dim, bool /*keepdim*/) {
  locate("min", values, indices, self, dim, std::less_equal<>());
}

void cumsum(const TensorBase& result, const TensorBase& self, int64_t dim,
            std::optional<ScalarType> /*dtype*/) {
  if (self.numel() == 0) return;
  const ScalarType dtype = scan_type(result.scalar_type());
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
  const TensorBase input = dense(self, scan_type(self.scalar_type()));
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
