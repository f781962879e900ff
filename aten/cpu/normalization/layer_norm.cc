#include <algorithm>
#include <cmath>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/normalization/kernels.gen.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/normalization/layer_norm.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/normalization/moments.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T>
T* data_or_null(const TensorBase& tensor) {
  return tensor.defined() ? tensor.data_ptr<T>() : nullptr;
}

template <class T>
struct Forward {
  void run(int64_t begin, int64_t end) const {
    using V = Vec<T>;
    for (int64_t row = begin; row < end; ++row) {
      const T* x = input + row * size;
      Moments moments{x[0], 0};
      for (int pass = 0; pass < kMomentPasses<T>; ++pass) {
        const Sums<double> sums = sum_runs(Deviations<T>{x}, moments.mean, {0, size});
        moments = Moments::from(sums, moments.mean, size);
      }
      mean[row] = moments.mean;
      invstd[row] = 1 / std::sqrt(moments.variance + eps);
      const auto standardize = Line<T>::around(mean[row], invstd[row], 0);
      for_each_vector<T>(size, [=, out = output + row * size, w = weight, b = bias](
                                   int64_t i, int64_t n) HWY_ATTR {
        V y = standardize(V::load(x + i, n));
        if (w != nullptr) y *= V::load(w + i, n);
        if (b != nullptr) y += V::load(b + i, n);
        y.store(out + i, n);
      });
    }
  }

  T* output;
  double *mean, *invstd;
  const T *input, *weight, *bias;
  int64_t size;
  double eps;
};

template <class T>
struct Backward {
  using V = Vec<T>;

  void write_input_gradient(int64_t row) const {
    if (grad_input == nullptr) return;
    const T *x = input + row * size, *grad = grad_output + row * size;
    const Sums<double> sums = sum_runs(Gradients<T>{x, grad, wide_weight}, mean[row], {0, size});
    const auto correction = Line<T>::gradient_correction(sums, mean[row], invstd[row], size);
    const auto gain = static_cast<T>(invstd[row]);
    for_each_vector<T>(
        size, [=, out = grad_input + row * size, w = weight](int64_t i, int64_t n) HWY_ATTR {
          V g = V::load(grad + i, n);
          if (w != nullptr) g *= V::load(w + i, n);
          ((g + correction(V::load(x + i, n))) * gain).store(out + i, n);
        });
  }

  // `sums` holds the weight's gradient and then the bias's.
  void add_parameter_gradients(T* sums, int64_t row) const {
    const T *x = input + row * size, *grad = grad_output + row * size;
    const auto standardize = Line<T>::around(mean[row], invstd[row], 0);
    for_each_vector<T>(size, [=, of_bias = sums + size](int64_t i, int64_t n) HWY_ATTR {
      const V g = V::load(grad + i, n);
      mul_add(g, standardize(V::load(x + i, n)), V::load(sums + i, n)).store(sums + i, n);
      (g + V::load(of_bias + i, n)).store(of_bias + i, n);
    });
  }

  // A few rows at a time are summed in `T`, which is quicker, and then added to the totals.
  void run(double* totals, int64_t begin, int64_t end) const {
    constexpr int64_t kRowsPerBlock = 32;
    const Scratch<T> block(2 * size);
    std::fill_n(totals, 2 * size, 0.0);
    for (int64_t first = begin; first < end; first += kRowsPerBlock) {
      std::fill_n(block.data(), 2 * size, T{0});
      for (int64_t row = first; row < std::min(first + kRowsPerBlock, end); ++row) {
        write_input_gradient(row);
        add_parameter_gradients(block.data(), row);
      }
      for_each_vector<double>(2 * size, [&](int64_t i, int64_t n) HWY_ATTR {
        (Wide::load(totals + i, n) + load_wide(block.data() + i, n)).store(totals + i, n);
      });
    }
  }

  T* grad_input;
  const T *grad_output, *input, *weight;
  const double *wide_weight, *mean, *invstd;
  int64_t size;
};

template <class T>
void run_backward(const Backward<T>& op, int64_t rows, T* grad_weight, T* grad_bias) {
  if (grad_weight == nullptr && grad_bias == nullptr) {
    return parallel_for(0, rows, kValuesPerTask / op.size + 1, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) op.write_input_gradient(row);
    });
  }
  const RowChunks chunks(rows, op.size);
  const Scratch<double> partials(chunks.count * 2 * op.size);
  parallel_for(0, chunks.count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      op.run(partials.data() + chunk * 2 * op.size, chunks.begin(chunk), chunks.end(chunk));
    }
  });
  fold_rows(partials.data(), chunks.count, 2 * op.size);
  constexpr ScalarType kDtype = CppTypeToScalarType<T>::value;
  if (grad_weight) convert(grad_weight, kDtype, 1, partials.data(), kDouble, 1, op.size);
  if (grad_bias) convert(grad_bias, kDtype, 1, partials.data() + op.size, kDouble, 1, op.size);
}

}  // namespace

// These two take contiguous operands, in float or double, that are not empty.

void normalize_rows(const TensorBase& output, const TensorBase& mean, const TensorBase& invstd,
                    const TensorBase& input, const TensorBase& weight, const TensorBase& bias,
                    double eps) {
  const int64_t rows = mean.numel(), size = input.numel() / rows;
  visit_floating(input.scalar_type(), "layer_norm", [&]<class T>() {
    const Forward<T> op{output.data_ptr<T>(),
                        mean.data_ptr<double>(),
                        invstd.data_ptr<double>(),
                        input.data_ptr<T>(),
                        data_or_null<T>(weight),
                        data_or_null<T>(bias),
                        size,
                        eps};
    parallel_for(0, rows, kValuesPerTask / size + 1,
                 [&](int64_t begin, int64_t end) { op.run(begin, end); });
  });
}

void normalize_rows_backward(const TensorBase& grad_input, const TensorBase& grad_weight,
                             const TensorBase& grad_bias, const TensorBase& grad_output,
                             const TensorBase& input, const TensorBase& weight,
                             const TensorBase& mean, const TensorBase& invstd) {
  const int64_t rows = mean.numel();
  const TensorBase wide_weight = dense(weight, kDouble);
  visit_floating(input.scalar_type(), "layer_norm", [&]<class T>() {
    const Backward<T> op{data_or_null<T>(grad_input),
                         grad_output.data_ptr<T>(),
                         input.data_ptr<T>(),
                         data_or_null<T>(weight),
                         data_or_null<double>(wide_weight),
                         mean.data_ptr<double>(),
                         invstd.data_ptr<double>(),
                         input.numel() / rows};
    run_backward(op, rows, data_or_null<T>(grad_weight), data_or_null<T>(grad_bias));
  });
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(normalize_rows);
HWY_EXPORT(normalize_rows_backward);

void layer_norm_forward(const TensorBase& output, const TensorBase& mean, const TensorBase& invstd,
                        const TensorBase& input, IntArrayRef /*normalized_shape*/,
                        const TensorBase& weight, const TensorBase& bias, double eps) {
  if (input.numel() == 0) {
    fill_with(mean, 0);
    fill_with(invstd, 1);
    return;
  }
  const ScalarType dtype = compute_type(input.scalar_type());
  const StagedOutput staged(output, dtype);
  HWY_DYNAMIC_DISPATCH(normalize_rows)
  (staged.tensor(), mean, invstd, dense(input, dtype), dense(weight, dtype), dense(bias, dtype),
   eps);
  staged.commit();
}

void layer_norm_backward(const TensorBase& grad_input, const TensorBase& grad_weight,
                         const TensorBase& grad_bias, const TensorBase& grad_output,
                         const TensorBase& input, IntArrayRef /*normalized_shape*/,
                         const TensorBase& weight, const TensorBase& mean, const TensorBase& invstd,
                         std::array<bool, 3> /*wanted*/) {
  if (input.numel() == 0) {
    if (grad_weight.defined()) fill_with(grad_weight, 0);
    if (grad_bias.defined()) fill_with(grad_bias, 0);
    return;
  }
  const ScalarType dtype = compute_type(input.scalar_type());
  const StagedOutput staged(grad_input, dtype);
  HWY_DYNAMIC_DISPATCH(normalize_rows_backward)
  (staged.tensor(), grad_weight, grad_bias, dense(grad_output, dtype), dense(input, dtype),
   dense(weight, dtype), mean, invstd);
  staged.commit();
}

}  // namespace at::cpu
#endif
