#include <algorithm>
#include <cmath>
#include <limits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/optimizer/flat_operands.h"
#include "taper/aten/cpu/optimizer/kernels.gen.h"
#include "taper/aten/cpu/optimizer/rules.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/optimizer/updates.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// Where gradients stay zero, as behind a dead ReLU, a moving average decays into the subnormal
// range and sticks there by rounding. Arithmetic on such values can be a hundred times slower, so
// averages below `floor` become zero.
template <class T>
HWY_INLINE Vec<T> flushed(Vec<T> average, T floor = std::numeric_limits<T>::min()) {
  return hn::IfThenZeroElse((abs(average) < floor).raw, average.raw);
}

// The floor for a mean square, whose root must be lost in rounding when it is added to `eps`.
template <class T>
T mean_square_floor(double eps) {
  const double negligible = eps * std::numeric_limits<T>::epsilon();
  return static_cast<T>(std::min<double>(std::numeric_limits<T>::min(), negligible * negligible));
}

// Without decay the parameter takes no part, so an infinite one does not make its gradient NaN.
template <class T>
HWY_INLINE Vec<T> decayed(Vec<T> gradient, Vec<T> param, T weight_decay) {
  return weight_decay == 0 ? gradient : mul_add(param, weight_decay, gradient);
}

// Each step takes `n` parameters and gradients from index `i`, and gives the new parameters.

template <class T>
struct SgdStep {
  using V = Vec<T>;

  SgdStep(const SgdRule& rule, const FlatOperands& operands)
      : buffer(operands.state<T>(0)),
        lr(rule.lr),
        momentum(rule.momentum),
        undamped(1 - rule.dampening),
        weight_decay(rule.weight_decay),
        nesterov(rule.nesterov) {}

  HWY_INLINE V operator()(V param, V gradient, int64_t i, int64_t n) const {
    V direction = decayed(gradient, param, weight_decay);
    if (buffer != nullptr) {
      const V velocity = flushed(mul_add(direction, undamped, V::load(buffer + i, n) * momentum));
      velocity.store(buffer + i, n);
      direction = nesterov ? mul_add(velocity, momentum, direction) : velocity;
    }
    return mul_add(direction, -lr, param);
  }

  T* buffer;
  T lr, momentum, undamped, weight_decay;
  bool nesterov;
};

template <class T>
struct AdamStep {
  using V = Vec<T>;

  AdamStep(const AdamRule& rule, const FlatOperands& operands)
      : exp_avg(operands.state<T>(0)),
        exp_avg_sq(operands.state<T>(1)),
        max_exp_avg_sq(operands.state<T>(2)),
        beta1(rule.beta1),
        beta2(rule.beta2),
        rest1(1 - rule.beta1),
        rest2(1 - rule.beta2),
        eps(rule.eps),
        weight_decay(rule.weight_decay),
        shrink(rule.shrink),
        step_size(rule.step_size),
        rms_scale(rule.rms_scale),
        floor(mean_square_floor<T>(rule.eps)) {}

  HWY_INLINE V operator()(V param, V gradient, int64_t i, int64_t n) const {
    const V g = decayed(gradient, param, weight_decay);
    const V mean = flushed(mul_add(g, rest1, V::load(exp_avg + i, n) * beta1));
    V square = flushed(mul_add(g * rest2, g, V::load(exp_avg_sq + i, n) * beta2), floor);
    mean.store(exp_avg + i, n);
    square.store(exp_avg_sq + i, n);
    if (max_exp_avg_sq != nullptr) {
      square = maximum(square, V::load(max_exp_avg_sq + i, n));
      square.store(max_exp_avg_sq + i, n);
    }
    return mul_add(mean / mul_add(sqrt(square), rms_scale, eps), -step_size, param * shrink);
  }

  T *exp_avg, *exp_avg_sq, *max_exp_avg_sq;
  T beta1, beta2, rest1, rest2, eps, weight_decay, shrink, step_size, rms_scale, floor;
};

template <class T>
struct RmspropStep {
  using V = Vec<T>;

  RmspropStep(const RmspropRule& rule, const FlatOperands& operands)
      : square_avg(operands.state<T>(0)),
        grad_avg(operands.state<T>(1)),
        buffer(operands.state<T>(2)),
        lr(rule.lr),
        alpha(rule.alpha),
        rest(1 - rule.alpha),
        eps(rule.eps),
        weight_decay(rule.weight_decay),
        momentum(rule.momentum),
        floor(mean_square_floor<T>(rule.eps)) {}

  HWY_INLINE V operator()(V param, V gradient, int64_t i, int64_t n) const {
    const V g = decayed(gradient, param, weight_decay);
    V square = flushed(mul_add(g * rest, g, V::load(square_avg + i, n) * alpha), floor);
    square.store(square_avg + i, n);
    if (grad_avg != nullptr) {
      const V mean = flushed(mul_add(g, rest, V::load(grad_avg + i, n) * alpha));
      mean.store(grad_avg + i, n);
      // Under a steady gradient, rounding can take the variance below zero.
      square = at_least(mul_add(mean, -mean, square), 0);
    }
    V direction = g / (sqrt(square) + eps);
    if (buffer != nullptr) {
      direction = flushed(mul_add(V::load(buffer + i, n), momentum, direction));
      direction.store(buffer + i, n);
    }
    return mul_add(direction, -lr, param);
  }

  T *square_avg, *grad_avg, *buffer;
  T lr, alpha, rest, eps, weight_decay, momentum, floor;
};

// The step comes by value, so that stores to the arrays cannot be taken to change its settings.
template <class T, class Step>
void step_range(Step step, T* param, const T* gradient, int64_t begin, int64_t end) {
  using V = Vec<T>;
  int64_t i = begin;
  for (; i + V::kLanes <= end; i += V::kLanes) {
    step(V::load(param + i), V::load(gradient + i), i, V::kLanes).store(param + i);
  }
  if (const int64_t n = end - i; n > 0) {
    step(V::load(param + i, n), V::load(gradient + i, n), i, n).store(param + i, n);
  }
}

template <template <class> class Step, class Rule>
void step_all(const Rule& rule, const FlatOperands& operands) {
  // Threads take whole blocks, so their vectors stay aligned.
  constexpr int64_t kBlock = 1024, kBlocksPerTask = 16;
  const int64_t size = operands.size();
  const auto run = [&]<class T>(T* param, int64_t first, int64_t last) {
    step_range(Step<T>(rule, operands), param, operands.gradient<T>(), first * kBlock,
               std::min(last * kBlock, size));
  };
  parallel_for(0, (size + kBlock - 1) / kBlock, kBlocksPerTask, [&](int64_t first, int64_t last) {
    if (operands.dtype() == kDouble) return run(operands.param<double>(), first, last);
    run(operands.param<float>(), first, last);
  });
  operands.commit();
}

}  // namespace

void step_sgd(const SgdRule& rule, const FlatOperands& operands) {
  step_all<SgdStep>(rule, operands);
}

void step_adam(const AdamRule& rule, const FlatOperands& operands) {
  step_all<AdamStep>(rule, operands);
}

void step_rmsprop(const RmspropRule& rule, const FlatOperands& operands) {
  step_all<RmspropStep>(rule, operands);
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(step_sgd);
HWY_EXPORT(step_adam);
HWY_EXPORT(step_rmsprop);

void sgd_update(const TensorBase& param, const TensorBase& gradient,
                const TensorBase& momentum_buffer, double lr, double momentum, double dampening,
                double weight_decay, bool nesterov) {
  const SgdRule rule{lr, momentum, dampening, weight_decay, nesterov};
  HWY_DYNAMIC_DISPATCH(step_sgd)(rule, FlatOperands(param, gradient, {&momentum_buffer}));
}

void adam_update(const TensorBase& param, const TensorBase& gradient, const TensorBase& exp_avg,
                 const TensorBase& exp_avg_sq, const TensorBase& max_exp_avg_sq, double lr,
                 double beta1, double beta2, double correction1, double correction2, double eps,
                 double weight_decay, bool decoupled) {
  const AdamRule rule{.beta1 = beta1,
                      .beta2 = beta2,
                      .eps = eps,
                      .weight_decay = decoupled ? 0 : weight_decay,
                      .shrink = decoupled ? 1 - lr * weight_decay : 1,
                      .step_size = lr / correction1,
                      .rms_scale = 1 / std::sqrt(correction2)};
  const FlatOperands operands(param, gradient, {&exp_avg, &exp_avg_sq, &max_exp_avg_sq});
  HWY_DYNAMIC_DISPATCH(step_adam)(rule, operands);
}

void rmsprop_update(const TensorBase& param, const TensorBase& gradient,
                    const TensorBase& square_avg, const TensorBase& grad_avg,
                    const TensorBase& momentum_buffer, double lr, double alpha, double eps,
                    double weight_decay, double momentum) {
  const RmspropRule rule{lr, alpha, eps, weight_decay, momentum};
  const FlatOperands operands(param, gradient, {&square_avg, &grad_avg, &momentum_buffer});
  HWY_DYNAMIC_DISPATCH(step_rmsprop)(rule, operands);
}

}  // namespace at::cpu
#endif
