#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/softmax/kernels.gen.h"
#include "taper/aten/cpu/softmax/passes.h"

namespace at::cpu {
namespace {

void forward(SoftmaxPass pass, const TensorBase& output, const TensorBase& masked,
             const TensorBase& self, int64_t dim) {
  if (self.numel() == 0) return;
  const ScalarType dtype = compute_type(self.scalar_type());
  const TensorBase input = dense(self, dtype);
  const StagedOutput out(output, dtype);
  const Lines lines(self.sizes(), dim);
  visit_floating(dtype, "softmax", [&]<class T>() {
    const T* x = input.const_data_ptr<T>();
    const Scratch<T> peaks(lines.count);
    run_pass<T>(pass, lines, {.out = out.data<T>(), .x = x, .peaks = peaks.data()});
    bool* is_masked = masked.data_ptr<bool>();
    for (int64_t line = 0; line < lines.count; ++line) {
      is_masked[line] = is_fully_masked(x, lines, line, peaks[line]);
    }
  });
  out.commit();
}

void backward(SoftmaxPass pass, const TensorBase& result, const TensorBase& grad_output,
              const TensorBase& output, const TensorBase& masked, int64_t dim) {
  if (output.numel() == 0) return;
  const ScalarType dtype = compute_type(output.scalar_type());
  const TensorBase grad = dense(grad_output, dtype), x = dense(output, dtype);
  const TensorBase mask = dense(masked, kBool);
  const StagedOutput out(result, dtype);
  const Lines lines(output.sizes(), dim);
  visit_floating(dtype, "softmax_backward", [&]<class T>() {
    run_pass<T>(
        pass, lines,
        {.out = out.data<T>(), .x = x.const_data_ptr<T>(), .grad = grad.const_data_ptr<T>()});
    const bool* is_masked = mask.const_data_ptr<bool>();
    for (int64_t line = 0; line < lines.count; ++line) {
      if (is_masked[line]) lines.clear(out.data<T>(), line);
    }
  });
  out.commit();
}

}  // namespace

void softmax_forward(const TensorBase& output, const TensorBase& masked, const TensorBase& self,
                     int64_t dim) {
  forward(SoftmaxPass::kSoftmax, output, masked, self, dim);
}

void log_softmax_forward(const TensorBase& output, const TensorBase& masked, const TensorBase& self,
                         int64_t dim) {
  forward(SoftmaxPass::kLogSoftmax, output, masked, self, dim);
}

void softmax_backward(const TensorBase& result, const TensorBase& grad_output,
                      const TensorBase& output, const TensorBase& masked, int64_t dim) {
  backward(SoftmaxPass::kSoftmaxBackward, result, grad_output, output, masked, dim);
}

void log_softmax_backward(const TensorBase& result, const TensorBase& grad_output,
                          const TensorBase& output, const TensorBase& masked, int64_t dim) {
  backward(SoftmaxPass::kLogSoftmaxBackward, result, grad_output, output, masked, dim);
}

}  // namespace at::cpu
