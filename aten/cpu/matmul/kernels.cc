#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/matmul/bfloat16_product.h"
#include "taper/aten/cpu/matmul/gemm.h"
#include "taper/aten/cpu/matmul/kernels.gen.h"
#include "taper/aten/cpu/matmul/product_type.h"

namespace at::cpu {
namespace {

/// The stride of the dimension `from_end` before the end, which is zero where it broadcasts.
int64_t broadcast_stride(const TensorBase& tensor, int64_t from_end) {
  const int64_t dim = tensor.dim() - from_end;
  return dim < 0 || tensor.sizes()[dim] == 1 ? 0 : tensor.strides()[dim];
}

/// The last two dimensions of `tensor`, broadcast to `rows` by `cols`.
template <class T>
Matrix<T> matrix(const TensorBase& tensor, int64_t rows, int64_t cols) {
  return {elements<T>(tensor), rows, cols, broadcast_stride(tensor, 2),
          broadcast_stride(tensor, 1)};
}

/// The last two dimensions of `tensor`. A vector is a row, and a number a 1x1 matrix.
template <class T>
Matrix<T> matrix(const TensorBase& tensor) {
  const IntArrayRef sizes = tensor.sizes();
  const int64_t dims = tensor.dim();
  return matrix<T>(tensor, dims > 1 ? sizes[dims - 2] : 1, dims > 0 ? sizes[dims - 1] : 1);
}

template <class T>
T factor(const Scalar& value) {
  return static_cast<T>(value.to<std::conditional_t<std::is_integral_v<T>, int64_t, T>>());
}

/// Calls `body<T>(result, inputs...)` with the tensors in their `holding_type`.
template <class Body, class... Inputs>
void in_product_type(Body body, const TensorBase& result, const Inputs&... inputs) {
  if (result.numel() == 0) return;
  const ScalarType dtype = holding_type(result.scalar_type());
  visit_product_type(dtype, [&]<class T>() {
    if (dtype == result.scalar_type()) return body.template operator()<T>(result, inputs...);
    const StagedOutput staged(result, dtype);
    body.template operator()<T>(staged.tensor(), dense(inputs, dtype)...);
    staged.commit();
  });
}

/// The product of the first matrices of the operands. `addend` may be undefined.
template <class T>
Product<T> product_of(const TensorBase& c, const TensorBase& addend, const TensorBase& a,
                      const TensorBase& b, const Scalar& beta, const Scalar& alpha) {
  const Matrix<T> result = matrix<T>(c);
  return {.c = result,
          .a = matrix<T>(a),
          .b = matrix<T>(b),
          .addend = matrix<T>(addend, result.rows, result.cols),
          .alpha = factor<T>(alpha),
          .beta = factor<T>(beta)};
}

/// Sees all leading dimensions of `tensor` as one, in place if it can and otherwise in `copy`.
template <class T>
Matrix<T> as_rows(const TensorBase& tensor, int64_t rows, TensorBase& copy) {
  if (tensor.dim() <= 2) return matrix<T>(tensor);
  copy = dense(tensor, tensor.scalar_type());
  return row_major(elements<T>(copy), rows, tensor.sizes().back());
}

/// Whether a product is of BFloat16, the processor has instructions for that, and a matrix of the
/// result has work enough to repay oneDNN's set-up.
bool suits_bfloat16(const TensorBase& result, int64_t elements, int64_t terms) {
  constexpr int64_t kLeastSide = 16;
  return result.scalar_type() == kBFloat16 && result.numel() > 0 && result.dim() > 0 &&
         result.is_contiguous() && std::min(result.sizes().back(), terms) >= kLeastSide &&
         elements >= kWorkPerThread / terms && has_native_bfloat16();
}

/// Sets `result` to `a * b + bias` without widening them, if that suits. `a` may have leading
/// dimensions.
bool in_bfloat16(const TensorBase& result, const TensorBase& a, const TensorBase& b,
                 bool transposes_b, const TensorBase& bias) {
  const int64_t terms = a.sizes().back();
  if (b.dim() != 2 || !suits_bfloat16(result, result.numel(), terms)) return false;
  const int64_t cols = result.sizes().back(), rows = result.numel() / cols;
  if (bias.defined() && bias.sizes() != IntArrayRef(cols)) return false;

  const auto packed = [](const TensorBase& factor) {
    const bool is_packed =
        factor.dim() == 2 && factor.size(0) > 1 && factor.is_non_overlapping_and_dense();
    return is_packed ? factor : dense(factor, kBFloat16);
  };
  const TensorBase left = packed(a), right = packed(b), row = dense(bias, kBFloat16);
  const Matrix<BFloat16> second = matrix<BFloat16>(right);
  multiply_natively(row_major(elements<BFloat16>(result), rows, cols),
                    left.is_contiguous() ? row_major(elements<BFloat16>(left), rows, terms)
                                         : matrix<BFloat16>(left),
                    transposes_b ? second.t() : second, elements<BFloat16>(row));
  return true;
}

/// Likewise for batches of matrices.
bool batches_in_bfloat16(const TensorBase& result, const TensorBase& a, const TensorBase& b) {
  if (!suits_bfloat16(result, result.size(1) * result.size(2), a.size(2))) return false;
  const auto packed = [](const TensorBase& factor) {
    const bool is_transposed = factor.stride(1) == 1 && factor.stride(2) == factor.size(1);
    return is_transposed && factor.size(1) > 1 ? factor : dense(factor, kBFloat16);
  };
  const auto nth = [](const TensorBase& batch, int64_t i) {
    BFloat16* const first = elements<BFloat16>(batch) + i * batch.stride(0);
    return batch.is_contiguous() ? row_major(first, batch.size(1), batch.size(2))
                                 : row_major(first, batch.size(2), batch.size(1)).t();
  };
  const TensorBase left = packed(a), right = packed(b);
  parallel_for(0, result.size(0), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      multiply_natively(nth(result, i), nth(left, i), nth(right, i), nullptr);
    }
  });
  return true;
}

}  // namespace

void mm(const TensorBase& result, const TensorBase& self, const TensorBase& mat2) {
  if (in_bfloat16(result, self, mat2, /*transposes_b=*/false, {})) return;
  in_product_type(
      []<class T>(const TensorBase& c, const TensorBase& a, const TensorBase& b) {
        gemm<T>({.c = matrix<T>(c), .a = matrix<T>(a), .b = matrix<T>(b)});
      },
      result, self, mat2);
}

void addmm(const TensorBase& result, const TensorBase& self, const TensorBase& mat1,
           const TensorBase& mat2, const Scalar& beta, const Scalar& alpha) {
  const bool is_plain = beta.toDouble() == 1 && alpha.toDouble() == 1;
  if (is_plain && in_bfloat16(result, mat1, mat2, /*transposes_b=*/false, self)) return;
  in_product_type(
      [&]<class T>(const auto&... operands) { gemm(product_of<T>(operands..., beta, alpha)); },
      result, self, mat1, mat2);
}

void bmm(const TensorBase& result, const TensorBase& self, const TensorBase& mat2) {
  if (!batches_in_bfloat16(result, self, mat2)) baddbmm(result, {}, self, mat2, 0, 1);
}

void baddbmm(const TensorBase& result, const TensorBase& self, const TensorBase& batch1,
             const TensorBase& batch2, const Scalar& beta, const Scalar& alpha) {
  const auto body = [&]<class T>(const TensorBase& c, const TensorBase& addend, const TensorBase& a,
                                 const TensorBase& b) {
    const Product<T> first = product_of<T>(c, addend, a, b, beta, alpha);
    const int64_t batch = c.size(0);
    const int64_t work = first.c.rows * first.c.cols * std::max<int64_t>(first.a.cols, 16);
    // A few large matrices occupy the threads more evenly when each is divided among all of them.
    const int64_t threads = get_num_threads();
    const bool one_at_a_time =
        work >= threads * kWorkPerThread && batch < 4 * threads && batch % threads != 0;
    const int64_t grain = one_at_a_time ? batch : blocks_covering(kWorkPerThread, work);
    parallel_for(0, batch, grain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto advance = [i](auto& matrix, const TensorBase& tensor) {
          if (matrix.data) matrix.data += i * broadcast_stride(tensor, 3);
        };
        Product<T> product = first;
        advance(product.c, c);
        advance(product.a, a);
        advance(product.b, b);
        advance(product.addend, addend);
        gemm(product);
      }
    });
  };
  in_product_type(body, result, self, batch1, batch2);
}

// A vector with gaps would be multiplied as a matrix, in one lane.

void mv(const TensorBase& result, const TensorBase& self, const TensorBase& vec) {
  linear(result, dense(vec, vec.scalar_type()), self, {});
}

void dot(const TensorBase& result, const TensorBase& self, const TensorBase& tensor) {
  linear(result, dense(self, self.scalar_type()), dense(tensor, tensor.scalar_type()), {});
}

void linear(const TensorBase& result, const TensorBase& input, const TensorBase& weight,
            const TensorBase& bias) {
  if (in_bfloat16(result, input, weight, /*transposes_b=*/true, bias)) return;
  const auto body = []<class T>(const TensorBase& y, const TensorBase& x, const TensorBase& w,
                                const TensorBase& b) {
    const Matrix<const T> transposed = matrix<T>(w).t();
    const int64_t rows = y.numel() / transposed.cols;
    const Matrix<T> c = row_major(elements<T>(y), rows, transposed.cols);
    Matrix<const T> addend = matrix<T>(b, c.rows, c.cols);
    if (b.defined() && b.dim() > w.dim() - 1) {
      // This bias varies over the leading dimensions, which `c` has merged.
      copy_into(y, b);
      addend = c;
    }
    TensorBase copy;
    gemm<T>({.c = c, .a = as_rows<T>(x, rows, copy), .b = transposed, .addend = addend});
  };
  in_product_type(body, result, input, weight, bias);
}

}  // namespace at::cpu
