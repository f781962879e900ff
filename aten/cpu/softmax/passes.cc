#include "taper/aten/cpu/softmax/passes.h"

#include <algorithm>
#include <limits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/softmax/passes.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// Each pass is written once, over `size` contiguous elements that are read a vector at a time. They
// are either one line, or one line in each lane, which needs no work across lanes. There is at
// least one vector, so the tail of a line is a whole vector that overlaps the one before.
template <class T>
class Strip {
 public:
  using V = Vec<T>;
  static constexpr int64_t kLanes = V::kLanes;

  Strip(const SoftmaxArrays<T>& arrays, int64_t size, int64_t lines, bool interleaved)
      : arrays_(arrays), size_(size), lines_(lines), interleaved_(interleaved) {}

  void run(SoftmaxPass pass) const {
    switch (pass) {
      case SoftmaxPass::kSoftmax:
        return softmax();
      case SoftmaxPass::kLogSoftmax:
      case SoftmaxPass::kLogTotals:
        return log_softmax();
      case SoftmaxPass::kSoftmaxBackward:
        return softmax_backward();
      case SoftmaxPass::kLogSoftmaxBackward:
        return log_softmax_backward();
    }
  }

 private:
  static constexpr T kLowest = -std::numeric_limits<T>::infinity();

  // Sets each vector of `out` to `value(offset)`, which may read the vector that it replaces.
  template <class Value>
  HWY_INLINE void store_each(Value value) const {
    T* out = arrays_.out;
    const int64_t last = size_ - kLanes;
    const V tail = value(last);
    for (int64_t at = 0; at < last; at += kLanes) value(at).store(out + at);
    tail.store(out + last);
  }

  // Adds whole vectors pairwise, so that the error grows with the logarithm of their number.
  template <class Term>
  static V cascade(int64_t begin, int64_t end, const Term& shared) {
    constexpr int64_t kRun = 16 * kLanes, kLeaf = 16 * kRun;
    if (end - begin > kLeaf) {
      const int64_t middle = begin + (end - begin) / (2 * kRun) * kRun;
      const V left = cascade(begin, middle, shared);
      return left + cascade(middle, end, shared);
    }
    // The stores of a term could change a shared copy, for all the compiler knows.
    const Term term = shared;
    V total = 0;
    while (begin < end) {
      V run = 0;
      for (const int64_t stop = std::min(end, begin + kRun); begin < stop; begin += kLanes) {
        run += term(begin);
      }
      total += run;
    }
    return total;
  }

  // The sum of `term(offset)` along each line.
  template <class Term>
  HWY_INLINE V sum(Term term) const {
    const int64_t rest = size_ % kLanes;
    V total = cascade(0, size_ - rest, term);
    if (rest > 0) total += where(Mask<T>::first(kLanes - rest), 0, term(size_ - kLanes));
    return interleaved_ ? total : V(reduce_sum(total));
  }

  HWY_INLINE V find_peaks() const {
    const T* x = arrays_.x;
    V even = kLowest, odd = at_least(even, V::load(x + size_ - kLanes));
    int64_t at = 0;
    for (; at + 2 * kLanes <= size_; at += 2 * kLanes) {
      even = at_least(even, V::load(x + at));
      odd = at_least(odd, V::load(x + at + kLanes));
    }
    if (at + kLanes < size_) even = at_least(even, V::load(x + at));
    V peak = at_least(even, odd);
    if (!interleaved_) peak = hn::MaxOfLanes(typename V::Tag(), peak.raw);
    store_per_line(peak, arrays_.peaks);
    return peak;
  }

  // Spare lanes repeat the last line, as they do in a panel.
  HWY_INLINE V load_per_line(const T* from) const {
    return interleaved_ ? V::load(from, lines_, from[lines_ - 1]) : V(*from);
  }

  HWY_INLINE void store_per_line(V values, T* to) const {
    if (interleaved_) return values.store(to, lines_);
    *to = hn::GetLane(values.raw);
  }

  void softmax() const {
    T* out = arrays_.out;
    const T* x = arrays_.x;
    const V peak = find_peaks();
    const V total = sum([=](int64_t at) HWY_ATTR {
      const V weight = exp(V::load(x + at) - peak);
      weight.store(out + at);
      return weight;
    });
    const V scale = (arrays_.factors ? load_per_line(arrays_.factors) : V(1)) / total;
    store_each([=](int64_t at) HWY_ATTR { return V::load(out + at) * scale; });
  }

  void log_softmax() const {
    const T* x = arrays_.x;
    const V peak = find_peaks();
    const V log_total = log(sum([=](int64_t at) HWY_ATTR { return exp(V::load(x + at) - peak); }));
    if (!arrays_.out) return store_per_line(log_total, arrays_.log_totals);
    // Adding the two first would round the small one away beside a large peak.
    store_each([=](int64_t at) HWY_ATTR { return V::load(x + at) - peak - log_total; });
  }

  void softmax_backward() const {
    const T *y = arrays_.x, *grad = arrays_.grad;
    const V mean = sum([=](int64_t at) HWY_ATTR { return V::load(grad + at) * V::load(y + at); });
    store_each([=](int64_t at) HWY_ATTR { return V::load(y + at) * (V::load(grad + at) - mean); });
  }

  void log_softmax_backward() const {
    const T *y = arrays_.x, *grad = arrays_.grad;
    const V total = sum([=](int64_t at) HWY_ATTR { return V::load(grad + at); });
    store_each([=](int64_t at)
                   HWY_ATTR { return V::load(grad + at) - exp(V::load(y + at)) * total; });
  }

  SoftmaxArrays<T> arrays_;
  int64_t size_;
  int64_t lines_;
  bool interleaved_;
};

// Copies of up to `kWidth` neighbouring lines, laid out as strips.
template <class T, int64_t kWidth>
class Panel {
 public:
  static constexpr int64_t kStripLines = std::min(kWidth, Vec<T>::kLanes);

  Panel(const Lines& lines, int64_t first)
      : lines_(lines), count_(std::min(kWidth, lines.count - first)) {
    int64_t start = lines.start(first), column = first % lines.step;
    // Spare lanes repeat the last line, and so write the same results to the same place.
    for (int64_t i = 0; i < kWidth; ++i) {
      starts_[i] = start;
      if (i + 1 >= count_) continue;
      const bool wraps = ++column == lines.step;
      start += wraps ? (lines.length - 1) * lines.step + 1 : 1;
      if (wraps) column = 0;
    }
    side_by_side_ =
        kWidth > 1 && count_ == kWidth && starts_[kWidth - 1] == starts_[0] + kWidth - 1;
  }

  int64_t count() const { return count_; }

  void gather(T* strips, const T* from) const {
    transfer([=](int64_t strip, int64_t line)
                 HWY_ATTR { Vec<T>::load(from + line).store(strips + strip); },
             [=](int64_t strip, int64_t line) { strips[strip] = from[line]; });
  }

  void scatter(T* to, const T* strips) const {
    transfer([=](int64_t strip, int64_t line)
                 HWY_ATTR { Vec<T>::load(strips + strip).store(to + line); },
             [=](int64_t strip, int64_t line) { to[line] = strips[strip]; });
  }

 private:
  // Pairs each offset in the strips with its offset in the tensor, by vectors where it can.
  template <class MoveVector, class MoveElement>
  HWY_INLINE void transfer(MoveVector move_vector, MoveElement move_element) const {
    const int64_t length = lines_.length, step = lines_.step;
    if (side_by_side_) {
      for (int64_t i = 0, at = starts_[0]; i < length; ++i, at += step) {
        for (int64_t s = 0; s < kWidth; s += kStripLines) {
          move_vector(s * length + i * kStripLines, at + s);
        }
      }
      return;
    }
    for (int64_t s = 0; s < count_; s += kStripLines) {
      for (int64_t i = 0; i < length; ++i) {
        HWY_UNROLL(16)
        for (int64_t lane = 0; lane < kStripLines; ++lane) {
          move_element(s * length + i * kStripLines + lane, starts_[s + lane] + i * step);
        }
      }
    }
  }

  Lines lines_;
  int64_t count_;
  int64_t starts_[kWidth];
  bool side_by_side_;
};

template <class T>
T* advanced(T* array, int64_t offset) {
  return array ? array + offset : nullptr;
}

// The arrays from the given element and line on.
template <class T>
SoftmaxArrays<T> advanced(const SoftmaxArrays<T>& a, int64_t offset, int64_t line) {
  return {advanced(a.out, offset),   advanced(a.x, offset),   advanced(a.grad, offset),
          advanced(a.factors, line), advanced(a.peaks, line), advanced(a.log_totals, line)};
}

constexpr int64_t kGrain = 8192;

template <class T, int64_t kWidth>
void run_on_panels(SoftmaxPass pass, const Lines& lines, const SoftmaxArrays<T>& arrays) {
  constexpr int64_t kStripLines = Panel<T, kWidth>::kStripLines;
  const int64_t size = kWidth * lines.length;
  const int64_t panels = (lines.count + kWidth - 1) / kWidth;
  parallel_for(0, panels, kGrain / size + 1, [&](int64_t begin, int64_t end) HWY_ATTR {
    const Scratch<T> buffer((arrays.grad ? 3 : 2) * size);
    T *x = buffer.data(), *out = x + size, *grad = arrays.grad ? out + size : nullptr;
    SoftmaxArrays<T> copies = arrays;
    copies.out = arrays.out ? out : nullptr;
    copies.x = x;
    copies.grad = grad;
    for (int64_t first = begin * kWidth; first < end * kWidth; first += kWidth) {
      const Panel<T, kWidth> panel(lines, first);
      panel.gather(x, arrays.x);
      if (grad) panel.gather(grad, arrays.grad);
      for (int64_t s = 0; s < panel.count(); s += kStripLines) {
        Strip<T>(advanced(copies, s * lines.length, first + s), kStripLines * lines.length,
                 panel.count() - s, /*interleaved=*/kWidth > 1)
            .run(pass);
      }
      if (arrays.out) panel.scatter(arrays.out, out);
    }
  });
}

template <class T>
void run(SoftmaxPass pass, const Lines& lines, const SoftmaxArrays<T>& arrays) {
  // A line shorter than this spends its time on its tail and on combining lanes.
  constexpr int64_t kLongLine = 4 * Vec<T>::kLanes;
  // Two cache lines of each row.
  constexpr int64_t kPanelLines = 128 / sizeof(T);
  if (lines.length < kLongLine || lines.step >= Vec<T>::kLanes) {
    return run_on_panels<T, kPanelLines>(pass, lines, arrays);
  }
  if (lines.step > 1) return run_on_panels<T, 1>(pass, lines, arrays);
  parallel_for(0, lines.count, lines.grain(kGrain), [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t line = begin; line < end; ++line) {
      Strip<T>(advanced(arrays, line * lines.length, line), lines.length, 1, /*interleaved=*/false)
          .run(pass);
    }
  });
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

template <class T>
void run_pass(SoftmaxPass pass, const Lines& lines, const SoftmaxArrays<T>& arrays) {
  if (lines.count == 0 || lines.length == 0) return;
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(run<T>)(pass, lines, arrays);
}

template void run_pass(SoftmaxPass, const Lines&, const SoftmaxArrays<float>&);
template void run_pass(SoftmaxPass, const Lines&, const SoftmaxArrays<double>&);

}  // namespace at::cpu
#endif
