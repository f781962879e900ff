#include "taper/aten/cpu/normalization/batch_norm.h"

#include <algorithm>
#include <cmath>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/normalization/kernels.gen.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/normalization/batch_norm.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/normalization/moments.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// Channels that are summed and then rewritten together.
struct Group {
  int64_t begin, end;
};

// A channel that lies in runs is a group of its own, and is still in the cache when it is
// rewritten. Interleaved channels are one group, whose passes share out the rows among the threads.
template <class Body>
void for_each_group(const ChannelLayout& layout, const Body& body) {
  if (layout.inner == 1) return body(Group{0, layout.channels});
  parallel_for(0, layout.channels, kValuesPerTask / layout.per_channel() + 1,
               [&](int64_t begin, int64_t end) {
                 for (int64_t c = begin; c < end; ++c) body(Group{c, c + 1});
               });
}

// Adds rows `begin` to `end` to the sums of each column: first the plain sums, then the products.
template <class Terms>
void sum_columns(double* sums, Terms terms, const double* centers, int64_t columns, int64_t begin,
                 int64_t end) {
  constexpr int64_t kRowsInRegisters = 8;
  for (int64_t first = begin; first < end; first += kRowsInRegisters) {
    const int64_t last = std::min(first + kRowsInRegisters, end);
    for_each_vector<double>(columns, [&](int64_t c, int64_t n) HWY_ATTR {
      const Wide center = Wide::load(centers + c, n);
      Sums<Wide> block{Wide::load(sums + c, n), Wide::load(sums + columns + c, n)};
      for (int64_t row = first; row < last; ++row) {
        accumulate(block, terms, center, row * columns + c, n);
      }
      block.plain.store(sums + c, n);
      block.product.store(sums + columns + c, n);
    });
  }
}

// Calls `use(channel, sums)` for each channel of the group.
template <class Terms, class Use>
void sum_group(const ChannelLayout& layout, Group group, Terms terms, const double* centers,
               const Use& use) {
  const int64_t channels = layout.channels;
  if (layout.inner > 1) {
    const int64_t c = group.begin;
    return use(c,
               sum_runs(terms, centers[c],
                        {c * layout.inner, layout.inner, layout.outer, channels * layout.inner}));
  }
  const RowChunks chunks(layout.outer, channels);
  Scratch<double> partials(chunks.count * 2 * channels);
  parallel_for(0, chunks.count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      double* sums = partials.data() + chunk * 2 * channels;
      std::fill_n(sums, 2 * channels, 0.0);
      sum_columns(sums, terms, centers, channels, chunks.begin(chunk), chunks.end(chunk));
    }
  });
  fold_rows(partials.data(), chunks.count, 2 * channels);
  for (int64_t c = 0; c < channels; ++c) use(c, {partials[c], partials[channels + c]});
}

// One `Line` for each channel. It writes `line(x)`, or `(grad + line(x)) * gain` given a gradient.
template <class T>
class ChannelMaps {
  using V = Vec<T>;

 public:
  explicit ChannelMaps(const ChannelLayout& layout)
      : layout_(layout), coefficients_(4 * layout.channels) {}

  void set(int64_t channel, Line<T> line, double gain = 1) const {
    T* to = coefficients_.data() + channel;
    for (T value : {line.center, line.slope, line.offset, static_cast<T>(gain)}) {
      *to = value;
      to += layout_.channels;
    }
  }

  void apply(Group group, T* out, const T* x, const T* grad = nullptr) const {
    if (layout_.inner > 1) return apply_to_runs(group.begin, out, x, grad);
    parallel_for(0, layout_.outer, kValuesPerTask / layout_.channels + 1,
                 [&](int64_t begin, int64_t end) { apply_to_rows(begin, end, out, x, grad); });
  }

 private:
  void apply_to_runs(int64_t channel, T* out, const T* x, const T* grad) const {
    const auto [outer, channels, inner] = layout_;
    const T* k = coefficients_.data() + channel;
    const Line<T> line{k[0], k[channels], k[2 * channels]};
    const T gain = k[3 * channels];
    for (int64_t run = 0; run < outer; ++run) {
      const int64_t first = (run * channels + channel) * inner;
      for_each_vector<T>(inner, [=](int64_t i, int64_t n) HWY_ATTR {
        V y = line(V::load(x + first + i, n));
        if (grad != nullptr) y = (y + V::load(grad + first + i, n)) * gain;
        y.store(out + first + i, n);
      });
    }
  }

  void apply_to_rows(int64_t begin, int64_t end, T* out, const T* x, const T* grad) const {
    const int64_t channels = layout_.channels;
    const T* k = coefficients_.data();
    for (int64_t first = begin * channels; first < end * channels; first += channels) {
      for_each_vector<T>(channels, [=](int64_t c, int64_t n) HWY_ATTR {
        V y = mul_add(V::load(x + first + c, n) - V::load(k + c, n), V::load(k + channels + c, n),
                      V::load(k + 2 * channels + c, n));
        if (grad != nullptr) {
          y = (y + V::load(grad + first + c, n)) * V::load(k + 3 * channels + c, n);
        }
        y.store(out + first + c, n);
      });
    }
  }

  ChannelLayout layout_;
  Scratch<T> coefficients_;  // All the centers, then the slopes, the offsets and the gains.
};

template <class T>
void find_moments(const BatchNormForward& op, Group group, const T* x) {
  for (int64_t c = group.begin; c < group.end; ++c) op.mean[c] = x[c * op.layout.inner];
  for (int pass = 0; pass < kMomentPasses<T>; ++pass) {
    sum_group(op.layout, group, Deviations<T>{x}, op.mean, [&](int64_t c, Sums<double> sums) {
      const Moments moments = Moments::from(sums, op.mean[c], op.layout.per_channel());
      op.mean[c] = moments.mean;
      op.variance[c] = moments.variance;
    });
  }
}

template <class T>
void forward_as(const BatchNormForward& op) {
  const T* x = op.input.const_data_ptr<T>();
  const ChannelMaps<T> maps(op.layout);
  for_each_group(op.layout, [&](Group group) {
    if (op.training) find_moments(op, group, x);
    for (int64_t c = group.begin; c < group.end; ++c) {
      op.invstd[c] = 1 / std::sqrt(op.variance[c] + op.eps);
      maps.set(c, Line<T>::around(op.mean[c], op.invstd[c] * (op.weight ? op.weight[c] : 1),
                                  op.bias ? op.bias[c] : 0));
    }
    maps.apply(group, op.output.data_ptr<T>(), x);
  });
}

template <class T>
void backward_as(const BatchNormBackward& op) {
  const T* x = op.input.const_data_ptr<T>();
  const T* grad = op.grad_output.const_data_ptr<T>();
  const ChannelMaps<T> maps(op.layout);
  const auto gain = [&](int64_t c) { return op.invstd[c] * (op.weight ? op.weight[c] : 1); };
  const auto use_sums = [&](int64_t c, Sums<double> sums) {
    if (op.grad_weight) op.grad_weight[c] = sums.product * op.invstd[c];
    if (op.grad_bias) op.grad_bias[c] = sums.plain;
    const int64_t count = op.layout.per_channel();
    maps.set(c, Line<T>::gradient_correction(sums, op.mean[c], op.invstd[c], count), gain(c));
  };
  for_each_group(op.layout, [&](Group group) {
    if (op.training || op.grad_weight || op.grad_bias) {
      sum_group(op.layout, group, Gradients<T>{x, grad}, op.mean, use_sums);
    }
    if (!op.grad_input.defined()) return;
    T* out = op.grad_input.data_ptr<T>();
    if (op.training) return maps.apply(group, out, x, grad);
    for (int64_t c = group.begin; c < group.end; ++c) maps.set(c, Line<T>::around(0, gain(c), 0));
    maps.apply(group, out, grad);
  });
}

}  // namespace

void normalize_channels(const BatchNormForward& op) {
  visit_floating(op.input.scalar_type(), "batch_norm", [&]<class T>() { forward_as<T>(op); });
}

void normalize_channels_backward(const BatchNormBackward& op) {
  visit_floating(op.input.scalar_type(), "batch_norm", [&]<class T>() { backward_as<T>(op); });
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(normalize_channels);
HWY_EXPORT(normalize_channels_backward);

namespace {

double* doubles(const TensorBase& tensor) {
  return tensor.defined() ? tensor.data_ptr<double>() : nullptr;
}

void normalize(const TensorBase& output, const TensorBase& mean, double* variance,
               const TensorBase& invstd, const TensorBase& input, const TensorBase& weight,
               const TensorBase& bias, double eps, bool training) {
  const MemoryFormat format = input.suggest_memory_format();
  const ScalarType dtype = compute_type(input.scalar_type());
  const TensorBase scale = dense(weight, kDouble), shift = dense(bias, kDouble);
  const StagedOutput staged(output, dtype, format);
  HWY_DYNAMIC_DISPATCH(normalize_channels)
  ({ChannelLayout(input, format), staged.tensor(), dense(input, dtype, format), doubles(scale),
    doubles(shift), doubles(mean), variance, doubles(invstd), eps, training});
  staged.commit();
}

void describe_empty_batch(const TensorBase& mean, const TensorBase& invstd) {
  fill_with(mean, 0);
  fill_with(invstd, 1);
}

void move_towards(const TensorBase& running, const double* batch, double factor, double momentum) {
  if (!running.defined()) return;
  const TensorBase wide = dense(running, kDouble);
  double* values = doubles(wide);
  for (int64_t c = 0; c < wide.numel(); ++c) {
    values[c] = (1 - momentum) * values[c] + momentum * factor * batch[c];
  }
  if (!wide.is_same(running)) copy_into(running, wide);
}

}  // namespace

void batch_norm_training(const TensorBase& output, const TensorBase& mean, const TensorBase& invstd,
                         const TensorBase& input, const TensorBase& weight, const TensorBase& bias,
                         const TensorBase& running_mean, const TensorBase& running_var,
                         double momentum, double eps) {
  if (input.numel() == 0) return describe_empty_batch(mean, invstd);
  const Scratch<double> variance(mean.numel());
  normalize(output, mean, variance.data(), invstd, input, weight, bias, eps, /*training=*/true);
  const double count = static_cast<double>(input.numel()) / static_cast<double>(mean.numel());
  move_towards(running_mean, doubles(mean), 1, momentum);
  move_towards(running_var, variance.data(), count / (count - 1), momentum);
}

void batch_norm_inference(const TensorBase& output, const TensorBase& mean,
                          const TensorBase& invstd, const TensorBase& input,
                          const TensorBase& weight, const TensorBase& bias,
                          const TensorBase& running_mean, const TensorBase& running_var,
                          double eps) {
  if (input.numel() == 0) return describe_empty_batch(mean, invstd);
  copy_into(mean, running_mean);
  const TensorBase variance = dense(running_var, kDouble);
  normalize(output, mean, doubles(variance), invstd, input, weight, bias, eps, /*training=*/false);
}

void batch_norm_backward(const TensorBase& grad_input, const TensorBase& grad_weight,
                         const TensorBase& grad_bias, const TensorBase& grad_output,
                         const TensorBase& input, const TensorBase& weight, const TensorBase& mean,
                         const TensorBase& invstd, bool training, std::array<bool, 3> /*wanted*/) {
  if (input.numel() == 0) {
    if (grad_weight.defined()) fill_with(grad_weight, 0);
    if (grad_bias.defined()) fill_with(grad_bias, 0);
    return;
  }
  const MemoryFormat format = input.suggest_memory_format();
  const ScalarType dtype = compute_type(input.scalar_type());
  const TensorBase scale = dense(weight, kDouble);
  const StagedOutput of_input(grad_input, dtype, format);
  const StagedOutput of_weight(grad_weight, kDouble), of_bias(grad_bias, kDouble);
  HWY_DYNAMIC_DISPATCH(normalize_channels_backward)
  ({ChannelLayout(input, format), of_input.tensor(), dense(grad_output, dtype, format),
    dense(input, dtype, format), of_weight.data<double>(), of_bias.data<double>(), doubles(scale),
    doubles(mean), doubles(invstd), training});
  of_input.commit();
  of_weight.commit();
  of_bias.commit();
}

}  // namespace at::cpu
#endif
