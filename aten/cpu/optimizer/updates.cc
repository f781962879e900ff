#include <algorithm>
#include <array>
#include <limits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/optimizer/flat_operands.h"
#include "taper/aten/cpu/optimizer/kernels.gen.h"
#include "taper/aten/cpu/simd/targets.h"
#include "taper/aten/ops/optimizer/rules.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/optimizer/updates.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T>
constexpr T kSmallestNormal = std::numeric_limits<T>::min();

#include "taper/aten/ops/optimizer/math.h"

template <class T>
using StateArrays = std::array<T*, FlatOperands::kMaxStates>;

// `count` elements of each state, from `first` on.
template <class T>
struct StateLanes {
  HWY_INLINE bool has(int k) const { return arrays[k] != nullptr; }
  HWY_INLINE Vec<T> load(int k) const { return Vec<T>::load(arrays[k] + first, count); }
  HWY_INLINE void store(int k, Vec<T> value) const { value.store(arrays[k] + first, count); }

  StateArrays<T> arrays;
  int64_t first, count;
};

// The rule comes by value, so that stores to the arrays cannot be taken to change its settings.
template <class T, class Rule>
HWY_FLATTEN void step_range(Rule rule, const FlatOperands& operands, int64_t begin, int64_t end) {
  using V = Vec<T>;
  T* const param = operands.param<T>();
  const T* const gradient = operands.gradient<T>();
  const StateArrays<T> arrays = {operands.state<T>(0), operands.state<T>(1), operands.state<T>(2)};
  int64_t i = begin;
  for (; i + V::kLanes <= end; i += V::kLanes) {
    const StateLanes<T> states{arrays, i, V::kLanes};
    updated(rule, V::load(param + i), V::load(gradient + i), states).store(param + i);
  }
  if (const int64_t n = end - i; n > 0) {
    const StateLanes<T> states{arrays, i, n};
    updated(rule, V::load(param + i, n), V::load(gradient + i, n), states).store(param + i, n);
  }
}

template <template <class> class Rule>
void step_all(const Rules<Rule>& rules, const FlatOperands& operands) {
  // Threads take whole blocks, so their vectors stay aligned.
  constexpr int64_t kBlock = 1024, kBlocksPerTask = 16;
  const int64_t size = operands.size();
  parallel_for(0, (size + kBlock - 1) / kBlock, kBlocksPerTask, [&](int64_t first, int64_t last) {
    const int64_t begin = first * kBlock, end = std::min(last * kBlock, size);
    if (operands.dtype() == kDouble) return step_range<double>(rules.doubles, operands, begin, end);
    step_range<float>(rules.floats, operands, begin, end);
  });
  operands.commit();
}

}  // namespace

void step_sgd(const Rules<SgdRule>& rules, const FlatOperands& operands) {
  step_all(rules, operands);
}

void step_adam(const Rules<AdamRule>& rules, const FlatOperands& operands) {
  step_all(rules, operands);
}

void step_rmsprop(const Rules<RmspropRule>& rules, const FlatOperands& operands) {
  step_all(rules, operands);
}

void step_adagrad(const Rules<AdagradRule>& rules, const FlatOperands& operands) {
  step_all(rules, operands);
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(step_sgd);
HWY_EXPORT(step_adam);
HWY_EXPORT(step_rmsprop);
HWY_EXPORT(step_adagrad);

using Tensors = ArrayRef<TensorBase>;

void sgd_update(Tensors params, Tensors gradients, Tensors momentum_buffers, double lr,
                double momentum, double dampening, double weight_decay, bool nesterov) {
  const auto rules = sgd_rules(lr, momentum, dampening, weight_decay, nesterov);
  for (size_t i = 0; i < params.size(); ++i) {
    HWY_DYNAMIC_DISPATCH(step_sgd)(rules, FlatOperands(i, {params, gradients, momentum_buffers}));
  }
}

void adam_update(Tensors params, Tensors gradients, Tensors exp_avgs, Tensors exp_avg_sqs,
                 Tensors max_exp_avg_sqs, double lr, double beta1, double beta2, int64_t step,
                 double eps, double weight_decay, bool decoupled) {
  const auto rules =
      adam_rules(lr, beta1, beta2, static_cast<double>(step), eps, weight_decay, decoupled);
  for (size_t i = 0; i < params.size(); ++i) {
    const FlatOperands operands(i, {params, gradients, exp_avgs, exp_avg_sqs, max_exp_avg_sqs});
    HWY_DYNAMIC_DISPATCH(step_adam)(rules, operands);
  }
}

void rmsprop_update(Tensors params, Tensors gradients, Tensors square_avgs, Tensors grad_avgs,
                    Tensors momentum_buffers, double lr, double alpha, double eps,
                    double weight_decay, double momentum) {
  const auto rules = rmsprop_rules(lr, alpha, eps, weight_decay, momentum);
  for (size_t i = 0; i < params.size(); ++i) {
    const FlatOperands operands(i, {params, gradients, square_avgs, grad_avgs, momentum_buffers});
    HWY_DYNAMIC_DISPATCH(step_rmsprop)(rules, operands);
  }
}

void adagrad_update(Tensors params, Tensors gradients, Tensors sums, double lr, double eps,
                    double weight_decay) {
  const auto rules = adagrad_rules(lr, eps, weight_decay);
  for (size_t i = 0; i < params.size(); ++i) {
    HWY_DYNAMIC_DISPATCH(step_adagrad)(rules, FlatOperands(i, {params, gradients, sums}));
  }
}

void sgd_update_unless(Tensors params, Tensors gradients, Tensors momentum_buffers, double lr,
                       double momentum, double dampening, double weight_decay, bool nesterov,
                       const TensorBase& skip) {
  if (*skip.const_data_ptr<float>() != 0) return;
  sgd_update(params, gradients, momentum_buffers, lr, momentum, dampening, weight_decay, nesterov);
}

void adam_update_unless(Tensors params, Tensors gradients, Tensors exp_avgs, Tensors exp_avg_sqs,
                        Tensors max_exp_avg_sqs, double lr, double beta1, double beta2,
                        int64_t step, double eps, double weight_decay, bool decoupled,
                        const TensorBase& skip, const TensorBase& skipped) {
  if (*skip.const_data_ptr<float>() != 0) return;
  adam_update(params, gradients, exp_avgs, exp_avg_sqs, max_exp_avg_sqs, lr, beta1, beta2,
              step - static_cast<int64_t>(*skipped.const_data_ptr<double>()), eps, weight_decay,
              decoupled);
}

void rmsprop_update_unless(Tensors params, Tensors gradients, Tensors square_avgs,
                           Tensors grad_avgs, Tensors momentum_buffers, double lr, double alpha,
                           double eps, double weight_decay, double momentum,
                           const TensorBase& skip) {
  if (*skip.const_data_ptr<float>() != 0) return;
  rmsprop_update(params, gradients, square_avgs, grad_avgs, momentum_buffers, lr, alpha, eps,
                 weight_decay, momentum);
}

}  // namespace at::cpu
#endif
