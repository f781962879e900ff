#pragma once

#include "taper/aten/cpu/matmul/matrix.h"

namespace at::cpu {

/// The multiply-adds that repay waking a thread.
inline constexpr int64_t kWorkPerThread = 1 << 18;

/// The operands of `c = alpha * a * b + beta * addend`.
///
/// `c` overlaps neither `a` nor `b`. The addend is null, `c` itself, or a separate matrix of the
/// same sizes, such as a bias with a zero stride.
template <class T>
struct Product {
  Matrix<T> c;
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<const T> addend = {};
  T alpha = 1;
  T beta = 1;

  /// The same product with every matrix transposed.
  Product t() const { return {c.t(), b.t(), a.t(), addend.t(), alpha, beta}; }

  /// The part that gives one block of `c`.
  Product block(int64_t row, int64_t col, int64_t height, int64_t width) const {
    return {c.block(row, col, height, width),
            a.block(row, 0, height, a.cols),
            b.block(0, col, b.rows, width),
            addend.block(row, col, height, width),
            alpha,
            beta};
  }

  /// The part that sums `count` terms from `first` on. Parts after the first add to `c`.
  Product terms(int64_t first, int64_t count) const {
    return {c,
            a.block(0, first, a.rows, count),
            b.block(first, 0, count, b.cols),
            first == 0 ? addend : Matrix<const T>(c),
            alpha,
            first == 0 ? beta : T{1}};
  }
};

/// Computes a product of float, double or uint64_t matrices with any strides.
///
/// A zero `beta` leaves the addend unread, and a zero `alpha` the factors. Large products use the
/// thread pool, and the result does not depend on its size.
template <class T>
void gemm(Product<T> product);

/// Wraps around, so it serves every integer type, signed or not.
template <>
void gemm(Product<uint64_t> product);

}  // namespace at::cpu
