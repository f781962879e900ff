#include "taper/aten/cpu/matmul/gemm.h"

#include <algorithm>
#include <cstdint>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/matmul/matrix_copy.h"
#include "taper/aten/cpu/matmul/micro_kernels.h"
#include "taper/aten/cpu/scratch.h"

// Note [Reproducible products]
// The method and the split of the sum follow from the whole product's shape. Threads only divide
// `c`, and an element gets the same operations in the same order whichever tile it falls in.

namespace at::cpu {
namespace {

// A block of `b` takes half of the smallest second-level cache in common use.
constexpr int64_t kBlockBytes = 256 << 10;
// An operand that spans no more than this stays in the first-level cache whatever its strides.
constexpr int64_t kResidentBytes = 32 << 10;
// The most terms that one pass of a register tile sums.
constexpr int64_t kOuterDepth = 512;
constexpr int64_t kInnerDepth = 1024;
// With a single strip of `c`, `b` is read once, in as many streams as prefetchers follow.
constexpr int64_t kStreamedDepth = 16;
// Longer sums are halved recursively, so that their error grows with the logarithm of the length.
constexpr int64_t kPairwiseDepth = 16384;
// Shallow passes round more often, so their sums are halved sooner.
constexpr int64_t kStreamedPairwiseDepth = 4096;

template <class T>
constexpr int64_t kSize = sizeof(T);

/// The size of equal blocks, multiples of `unit`, that cover `count` and are about `limit` at most.
int64_t even_block(int64_t count, int64_t limit, int64_t unit) {
  return count <= limit ? count
                        : padded_to(blocks_covering(count, blocks_covering(count, limit)), unit);
}

template <class T>
bool is_resident(const Matrix<const T>& m) {
  return (m.rows - 1) * m.row_stride + (m.cols - 1) * m.col_stride < kResidentBytes / kSize<T>;
}

/// Calls `compute` on blocks of `c`, one per thread that the work can keep busy.
template <class T, class Compute>
void share_among_threads(const Product<T>& p, int64_t col_unit, const Compute& compute) {
  const int64_t rows = p.c.rows, cols = p.c.cols;
  // A thin product is bound by memory, and takes as long as one a few rows thick.
  const auto padded = [](int64_t size) { return static_cast<double>(std::max<int64_t>(size, 2)); };
  const double shares = padded(rows) * padded(cols) * padded(p.a.cols) / kWorkPerThread;
  if (shares < 2 || in_parallel_region()) return compute(p);
  const auto threads = static_cast<int64_t>(std::min<double>(shares, get_num_threads()));

  // A thread's time goes with its block's area, plus the rows of `a` and the columns of `b` that it
  // loads, the latter with packing.
  const auto cost = [](int64_t height, int64_t width) { return (height + 16) * (width + 8); };
  int64_t height = rows, width = cols;
  for (int64_t across = 1; across <= threads; ++across) {
    const int64_t h = std::min(rows, padded_to(blocks_covering(rows, threads / across), 2));
    const int64_t w = std::min(cols, padded_to(blocks_covering(cols, across), col_unit));
    if (cost(h, w) < cost(height, width)) {
      height = h;
      width = w;
    }
  }
  const int64_t across = blocks_covering(cols, width);
  parallel_for(0, blocks_covering(rows, height) * across, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / across * height, col = i % across * width;
      compute(p.block(row, col, std::min(height, rows - row), std::min(width, cols - col)));
    }
  });
}

/// Multiplies by a block of `b` that is ready for the micro-kernel.
template <class T>
void multiply_block(const MicroKernels<T>& kernels, const Product<T>& p, int64_t panel_stride) {
  if (p.a.has_dense_rows() || p.c.cols <= 2 * kernels.panel_width || is_resident(p.a)) {
    return kernels.outer_products(p, panel_stride);
  }
  // A strip of a column-major `a` takes a cache line per term, and they evict each other.
  constexpr int64_t kHeight = 8 * kTileRows;
  Scratch<T> rows(kHeight * p.a.cols);
  for (int64_t row = 0; row < p.c.rows; row += kHeight) {
    Product<T> part = p.block(row, 0, std::min(kHeight, p.c.rows - row), p.c.cols);
    const Matrix<T> a = row_major(rows.data(), part.a.rows, part.a.cols);
    copy_matrix<T>(a, part.a);
    part.a = a;
    kernels.outer_products(part, panel_stride);
  }
}

/// Computes a product on this thread, in passes of `depth` terms.
template <class T>
void sum_outer_products(const MicroKernels<T>& kernels, const Product<T>& p, int64_t depth) {
  const int64_t panel = kernels.panel_width, cols = p.c.cols, terms = p.a.cols;
  const int64_t width = even_block(cols, kBlockBytes / kSize<T> / depth, panel);
  for (int64_t col = 0; col < cols; col += width) {
    const Product<T> columns = p.block(0, col, p.c.rows, std::min(width, cols - col));
    for (int64_t first = 0; first < terms; first += depth) {
      Product<T> part = columns.terms(first, std::min(depth, terms - first));
      if (part.b.col_stride == 1 && (part.c.rows <= kTileRows || is_resident(part.b))) {
        // Packing would not pay, except for a last panel that ends within a vector.
        const int64_t rest = part.c.cols % kernels.lanes == 0 ? 0 : part.c.cols % panel;
        const int64_t whole = part.c.cols - rest;
        if (whole > 0) multiply_block(kernels, part.block(0, 0, part.c.rows, whole), panel);
        if (rest == 0) continue;
        part = part.block(0, whole, part.c.rows, rest);
      }
      Scratch<T> panels(part.b.rows * padded_to(part.b.cols, panel));
      kernels.pack(panels.data(), part.b);
      part.b = {panels.data(), part.b.rows, part.b.cols, panel, 1};
      multiply_block(kernels, part, part.b.rows * panel);
    }
  }
}

template <class T>
void multiply_in_halves(const Product<T>& p) {
  const int64_t half = padded_to(p.a.cols / 2, kOuterDepth);
  Scratch<T> buffer(p.c.rows * p.c.cols);
  Product<T> second = p.terms(half, p.a.cols - half);
  second.c = row_major(buffer.data(), p.c.rows, p.c.cols);
  second.addend = {};
  gemm(p.terms(0, half));
  gemm(second);
  for (int64_t row = 0; row < p.c.rows; ++row) {
    for (int64_t col = 0; col < p.c.cols; ++col) p.c(row, col) += second.c(row, col);
  }
}

template <class T>
void multiply_by_outer_products(const MicroKernels<T>& kernels, const Product<T>& p) {
  const bool streams = p.c.rows <= kTileRows && p.b.col_stride == 1 &&
                       p.c.cols > 4 * kernels.panel_width && !is_resident(p.b);
  if (streams && p.a.cols > kStreamedPairwiseDepth) return multiply_in_halves(p);
  const int64_t depth = even_block(p.a.cols, streams ? kStreamedDepth : kOuterDepth, 16);
  share_among_threads(p, kernels.panel_width,
                      [&](const Product<T>& part) { sum_outer_products(kernels, part, depth); });
}

/// Each row of `a` is read once, and `b`, the thinner factor, stays in cache.
template <class T>
void multiply_by_inner_products(const MicroKernels<T>& kernels, const Product<T>& p) {
  const int64_t terms = p.a.cols, depth = even_block(terms, kInnerDepth, 16);
  share_among_threads(p, p.c.cols, [&](const Product<T>& part) {
    for (int64_t first = 0; first < terms; first += depth) {
      kernels.inner_products(part.terms(first, std::min(depth, terms - first)));
    }
  });
}

/// Sets `c` to `beta * addend`, or to zero without one.
template <class T>
void scale_addend(const Product<T>& p) {
  for (int64_t row = 0; row < p.c.rows; ++row) {
    for (int64_t col = 0; col < p.c.cols; ++col) {
      p.c(row, col) = p.addend.data ? p.beta * p.addend(row, col) : T{0};
    }
  }
}

/// Whether vectors are better laid along the sum than along `c`. That needs no packing and wastes
/// no lanes on a thin `c`, but ends in a reduction across lanes for each element.
template <class T>
bool prefers_inner_products(const Product<T>& p, int64_t lanes) {
  const int64_t thickness = std::min(p.c.rows, p.c.cols);
  return p.a.col_stride == 1 && p.b.row_stride == 1 && thickness <= 12 &&
         p.a.cols >= 2 * lanes * thickness;
}

}  // namespace

template <class T>
void gemm(Product<T> p) {
  if (p.c.rows == 0 || p.c.cols == 0) return;
  if (p.beta == 0) p.addend = {};
  if (p.a.cols == 0 || p.alpha == 0) return scale_addend(p);
  if (p.a.cols > kPairwiseDepth) return multiply_in_halves(p);

  const MicroKernels<T>& kernels = micro_kernels<T>();
  if (prefers_inner_products(p, kernels.lanes)) {
    return multiply_by_inner_products(kernels, p.c.rows < p.c.cols ? p.t() : p);
  }
  // Vectors run along the rows of `c`. A single column is better seen as a row, if `a` allows.
  const bool is_column = p.c.cols == 1 && p.c.row_stride == 1 && p.a.row_stride == 1;
  if (is_column || !p.c.has_dense_rows()) p = p.t();

  if (!p.c.has_dense_rows()) {
    Scratch<T> buffer(p.c.rows * p.c.cols);
    const Matrix<T> destination = p.c;
    p.c = row_major(buffer.data(), p.c.rows, p.c.cols);
    gemm(p);
    return copy_matrix<T>(destination, p.c);
  }
  if (p.addend.data && !p.addend.has_dense_rows() && p.addend.col_stride != 0) {
    copy_matrix<T>(p.c, p.addend);
    p.addend = p.c;
  }
  multiply_by_outer_products(kernels, p);
}

template void gemm(Product<float>);
template void gemm(Product<double>);

template <>
void gemm(Product<uint64_t> product) {
  if (product.c.rows == 0 || product.c.cols == 0) return;
  if (product.a.cols == 0) return scale_addend(product);
  share_among_threads(product, 8, [](const Product<uint64_t>& p) {
    scale_addend(p);
    constexpr int64_t kBlock = 64;
    for (int64_t left = 0; left < p.c.cols; left += kBlock) {
      const int64_t right = std::min(left + kBlock, p.c.cols);
      for (int64_t first = 0; first < p.a.cols; first += kBlock) {
        const int64_t last = std::min(first + kBlock, p.a.cols);
        const Matrix<const uint64_t> a = p.a, b = p.b;
        for (int64_t row = 0; row < p.c.rows; ++row) {
          for (int64_t col = left; col < right; ++col) {
            uint64_t sum = 0;
            for (int64_t k = first; k < last; ++k) sum += a(row, k) * b(k, col);
            p.c(row, col) += p.alpha * sum;
          }
        }
      }
    }
  });
}

}  // namespace at::cpu
