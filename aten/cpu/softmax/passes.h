// The SIMD passes behind softmax, log_softmax and cross entropy, for float and double.
#pragma once

#include <cmath>
#include <cstdint>

#include "taper/aten/cpu/reduction/lines.h"

namespace at::cpu {

/// What a pass computes from the lines of `x`.
enum class SoftmaxPass {
  kSoftmax,             ///< `peaks`, and `out`, times `factors` if there are any.
  kLogSoftmax,          ///< `peaks` and `out`.
  kLogTotals,           ///< `peaks` and `log_totals`.
  kSoftmaxBackward,     ///< `out` from `grad`, where `x` is the forward pass's output.
  kLogSoftmaxBackward,  ///< Likewise.
};

/// The arrays of a pass; those it does not use are null. The last three have one element per line.
template <class T>
struct SoftmaxArrays {
  T* out = nullptr;
  const T* x = nullptr;
  const T* grad = nullptr;
  const T* factors = nullptr;
  T* peaks = nullptr;       ///< The largest element that is not NaN.
  T* log_totals = nullptr;  ///< `log(sum(exp(x - peak)))`.
};

/// Runs a pass over all lines, in parallel.
template <class T>
void run_pass(SoftmaxPass pass, const Lines& lines, const SoftmaxArrays<T>& arrays);

/// Whether a line of `x` with this peak holds nothing but -inf.
template <class T>
bool is_fully_masked(const T* x, const Lines& lines, int64_t line, T peak) {
  if (peak != -INFINITY) return false;
  x += lines.start(line);
  for (int64_t i = 0; i < lines.length; ++i) {
    if (std::isnan(x[i * lines.step])) return false;
  }
  return true;
}

}  // namespace at::cpu
