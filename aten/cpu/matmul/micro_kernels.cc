#include "taper/aten/cpu/matmul/micro_kernels.h"

#include <algorithm>
#include <cstdint>

#include "taper/aten/cpu/matmul/matrix_copy.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/matmul/micro_kernels.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

// A tile's sums take three quarters of the registers, of which AVX-512 has 32 and the others 16.
// The rest hold one row of `b` and one broadcast element of `a`.
constexpr int kRegisters = HWY_MAX_BYTES == 64 ? 32 : 16;
constexpr int kTileVectors = kRegisters * 3 / 4 / kTileRows;

template <class T>
constexpr int64_t kPanelWidth = kTileVectors * kLanes<T>;

// Outer products.

/// Finishes `count` elements of `c` from (`row`, `col`) on. It is out of line because only the
/// right edge of `c` needs it, and partial loads and stores are long.
template <class T>
HWY_NOINLINE void store_partial(const Product<T>& p, int64_t row, int64_t col, int64_t count,
                                Vector<T> sum) {
  const hn::ScalableTag<T> d;
  sum = hn::Mul(sum, hn::Set(d, p.alpha));
  if (p.addend.data) {
    const T* addend = &p.addend(row, col);
    const auto term = p.addend.col_stride == 0 ? hn::Set(d, *addend) : hn::LoadN(d, addend, count);
    sum = hn::MulAdd(term, hn::Set(d, p.beta), sum);
  }
  hn::StoreN(sum, d, &p.c(row, col), count);
}

/// Calls `visit(i, j)` over a tile, unrolled so that arrays indexed by them stay in registers.
template <int kRows, int kCols, class Visit>
HWY_INLINE void unrolled(Visit visit) {
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < kCols; ++j) visit(i, j);
  }
}

/// Computes the tile of `c` at (`row`, `col`) from the panel of `b` at `panel`.
template <class T, int kRows, int kVectors>
HWY_NOINLINE void outer_tile(const Product<T>& p, int64_t row, int64_t col, const T* panel) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kStep = kLanes<T>;
  Vector<T> sums[kRows][kVectors];
  unrolled<kRows, kVectors>([&](int i, int j) { sums[i][j] = hn::Zero(d); });

  const T* a = &p.a(row, 0);
  const int64_t a_row = p.a.row_stride, a_col = p.a.col_stride, b_row = p.b.row_stride;
  for (int64_t k = 0, depth = p.a.cols; k < depth; ++k) {
    unrolled<kRows, kVectors>([&](int i, int j) {
      sums[i][j] = hn::MulAdd(hn::Set(d, a[i * a_row + k * a_col]),
                              hn::LoadU(d, panel + k * b_row + j * kStep), sums[i][j]);
    });
  }

  if (const int64_t width = p.c.cols - col; width < kVectors * kStep) [[unlikely]] {
    unrolled<kRows, kVectors>([&](int i, int j) {
      store_partial(p, row + i, col + j * kStep, std::min(kStep, width - j * kStep), sums[i][j]);
    });
    return;
  }
  if (p.alpha != 1) {
    const auto alpha = hn::Set(d, p.alpha);
    unrolled<kRows, kVectors>([&](int i, int j) { sums[i][j] = hn::Mul(sums[i][j], alpha); });
  }
  if (p.addend.data) {
    const T* addend = &p.addend(row, col);
    const int64_t stride = p.addend.row_stride;
    const auto beta = hn::Set(d, p.beta);
    if (p.addend.col_stride == 0) {
      unrolled<kRows, kVectors>([&](int i, int j) {
        sums[i][j] = hn::MulAdd(hn::Set(d, addend[i * stride]), beta, sums[i][j]);
      });
    } else {
      unrolled<kRows, kVectors>([&](int i, int j) {
        sums[i][j] = hn::MulAdd(hn::LoadU(d, addend + i * stride + j * kStep), beta, sums[i][j]);
      });
    }
  }
  const int64_t stride = p.c.row_stride;
  T* c = p.c.data + row * stride + col;
  unrolled<kRows, kVectors>(
      [&](int i, int j) { hn::StoreU(sums[i][j], d, c + i * stride + j * kStep); });
}

/// Computes `kRows` rows of `c` from `col` on, in the widest tiles that fit. Those rows of `a` stay
/// in the first-level cache while `b` streams past, which is why `a` needs no packing.
template <class T, int kRows, int kVectors = kTileVectors>
HWY_INLINE void outer_strip(const Product<T>& p, int64_t row, int64_t col, const T* b,
                            int64_t panel_stride) {
  for (; p.c.cols - col > (kVectors - 1) * kLanes<T>; col += kPanelWidth<T>) {
    outer_tile<T, kRows, kVectors>(p, row, col, b + col / kPanelWidth<T> * panel_stride);
  }
  if constexpr (kVectors > 1) outer_strip<T, kRows, kVectors - 1>(p, row, col, b, panel_stride);
}

template <class T, int kRows = kTileRows>
HWY_INLINE void outer_strips(const Product<T>& p, int64_t row, int64_t panel_stride) {
  // Two rows are too few sums to hide the latency of a multiply-add, so eight go as four and four.
  const auto fits = [](int64_t left) { return left >= kRows && (kRows <= 4 || left != 8); };
  for (; fits(p.c.rows - row); row += kRows) {
    outer_strip<T, kRows>(p, row, 0, p.b.data, panel_stride);
  }
  if constexpr (kRows > 1) outer_strips<T, (kRows > 2 ? kRows - 2 : 1)>(p, row, panel_stride);
}

template <class T>
void outer_products(const Product<T>& p, int64_t panel_stride) {
  outer_strips(p, 0, panel_stride);
}

// Inner products.

template <class T, int kRows, int kCols>
HWY_NOINLINE void inner_tile(const Product<T>& p, int64_t row, int64_t col) {
  const hn::ScalableTag<T> d;
  Vector<T> sums[kRows][kCols];
  unrolled<kRows, kCols>([&](int i, int j) { sums[i][j] = hn::Zero(d); });

  const T* a = &p.a(row, 0);
  const T* b = &p.b(0, col);
  const int64_t a_row = p.a.row_stride, b_col = p.b.col_stride, depth = p.a.cols;
  const int64_t whole = depth - depth % kLanes<T>;
  for (int64_t k = 0; k < whole; k += kLanes<T>) {
    unrolled<kRows, kCols>([&](int i, int j) {
      sums[i][j] =
          hn::MulAdd(hn::LoadU(d, a + i * a_row + k), hn::LoadU(d, b + j * b_col + k), sums[i][j]);
    });
  }

  T totals[kRows][kCols];
  unrolled<kRows, kCols>([&](int i, int j) { totals[i][j] = hn::ReduceSum(d, sums[i][j]); });
  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kCols; ++j) {
      T total = totals[i][j];
      for (int64_t k = whole; k < depth; ++k) total += a[i * a_row + k] * b[j * b_col + k];
      total *= p.alpha;
      if (p.addend.data) total += p.beta * p.addend(row + i, col + j);
      p.c(row + i, col + j) = total;
    }
  }
}

template <class T, int kRows>
HWY_INLINE void inner_strip(const Product<T>& p, int64_t row) {
  int64_t col = 0;
  for (; col + 3 <= p.c.cols; col += 3) inner_tile<T, kRows, 3>(p, row, col);
  for (; col < p.c.cols; ++col) inner_tile<T, kRows, 1>(p, row, col);
}

template <class T>
void inner_products(const Product<T>& p) {
  int64_t row = 0;
  for (; row + 4 <= p.c.rows; row += 4) inner_strip<T, 4>(p, row);
  for (; row < p.c.rows; ++row) inner_strip<T, 1>(p, row);
}

// Packing.

template <class T>
void pack(T* panels, Matrix<const T> b) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kWidth = kPanelWidth<T>;
  int64_t col = 0;
  if (b.col_stride == 1) {
    // A few rows at a time, so that both the reads and the writes are long runs.
    constexpr int64_t kBand = 8;
    col = b.cols - b.cols % kWidth;
    for (int64_t top = 0; top < b.rows; top += kBand) {
      for (int64_t left = 0; left < col; left += kWidth) {
        for (int64_t row = top; row < std::min(top + kBand, b.rows); ++row) {
          const T* in = b.data + row * b.row_stride + left;
          T* out = panels + left * b.rows + row * kWidth;
          unrolled<1, kTileVectors>([&](int, int j) {
            hn::StoreU(hn::LoadU(d, in + j * kLanes<T>), d, out + j * kLanes<T>);
          });
        }
      }
    }
  }
  for (; col < b.cols; col += kWidth) {
    T* panel = panels + col * b.rows;
    const int64_t width = std::min(kWidth, b.cols - col);
    if (width < kWidth) std::fill_n(panel, b.rows * kWidth, T{0});
    copy_matrix<T>({panel, b.rows, width, kWidth, 1}, b.block(0, col, b.rows, width));
  }
}

template <class T>
constexpr MicroKernels<T> kKernels = {kLanes<T>, kPanelWidth<T>, outer_products<T>,
                                      inner_products<T>, pack<T>};

const MicroKernels<float>* float_kernels() { return &kKernels<float>; }
const MicroKernels<double>* double_kernels() { return &kKernels<double>; }

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
const MicroKernels<float>& micro_kernels() {
  return *HWY_DYNAMIC_DISPATCH(float_kernels)();
}

template <>
const MicroKernels<double>& micro_kernels() {
  return *HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace at::cpu
#endif
