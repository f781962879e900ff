#pragma once

#include "taper/aten/cuda/device/prelude.cuh"
#include "taper/aten/cuda/optimizer/args.h"
#include "taper/aten/cuda/pointwise/lanes.cuh"

namespace at::cuda {
namespace lanes {

template <class T>
inline constexpr T kSmallestNormal = kIsSame<T, float> ? 0x1p-126 : 0x1p-1022;

#include "taper/aten/ops/optimizer/math.h"

}  // namespace lanes

template <class T>
using UpdatePack = Pack<T, kUpdatePackSize>;

/// One thread's elements of one operand, which has the type `Stored` or is as wide as `T`.
template <class Stored, class T = compute_t<Stored>>
class UpdateOperand {
 public:
  UpdateOperand(const UpdateItem& item, int k, int64_t first)
      : data_(item.operands[k]),
        first_(first),
        count_(item.count - first),
        is_whole_(item.is_aligned && count_ >= kUpdatePackSize),
        is_wide_(kIsSame<Stored, T> || (item.wide >> k & 1)) {}

  void load() {
    if (data_) is_wide_ ? read(wide_) : read(narrow_);
  }
  void store() const {
    if (data_) is_wide_ ? write(wide_) : write(narrow_);
  }

  bool is_present() const { return data_ != nullptr; }
  T get(int i) const { return is_wide_ ? wide_[i] : convert<T>(narrow_[i]); }
  void set(int i, T value) {
    wide_[i] = value;
    narrow_[i] = convert<Stored>(value);
  }

 private:
  template <class Element>
  void read(UpdatePack<Element>& pack) const {
    const Element* from = static_cast<const Element*>(data_) + first_;
    if (is_whole_) {
      pack = load_pack<kUpdatePackSize>(from);
      return;
    }
#pragma unroll
    for (int i = 0; i < kUpdatePackSize; ++i) pack[i] = from[i < count_ ? i : 0];
  }

  template <class Element>
  void write(const UpdatePack<Element>& pack) const {
    Element* to = static_cast<Element*>(data_) + first_;
    if (is_whole_) return store_pack(to, pack);
#pragma unroll
    for (int i = 0; i < kUpdatePackSize; ++i) {
      if (i < count_) to[i] = pack[i];
    }
  }

  void* data_;
  int64_t first_, count_;
  bool is_whole_, is_wide_;
  UpdatePack<T> wide_ = {};
  UpdatePack<Stored> narrow_ = {};
};

/// Element `i` of the states, as math.h wants them.
template <class Stored>
struct StateLanes {
  using V = lanes::Vec<compute_t<Stored>>;

  bool has(int k) const { return states[k].is_present(); }
  V load(int k) const { return states[k].get(i); }
  void store(int k, V value) { states[k].set(i, value.raw); }

  UpdateOperand<Stored>* states;
  int i;
};

/// The item that this block's number falls in.
inline UpdateItem own_item(const UpdateItems& items) {
  const int block = blockIdx.x;
  int index = 0;
  for (int end = items.size; end - index > 1;) {
    const int middle = (index + end) / 2;
    (item(items, middle).first_block <= block ? index : end) = middle;
  }
  return item(items, index);
}

/// Where this thread's pack starts in its block's item, which may be past the end.
inline int64_t first_element(const UpdateItem& own) {
  return (int64_t{blockIdx.x} - own.first_block) * kUpdateChunk + threadIdx.x * kUpdatePackSize;
}

/// Each block updates one chunk of one parameter.
template <template <class> class Rule, class Stored>
__global__ void update(const __grid_constant__ UpdateArgs<Rule> args) {
  using T = compute_t<Stored>;
  const UpdateItem own = own_item(args.items);
  const int64_t first = first_element(own);
  if (first >= own.count || (args.skip && *args.skip != 0)) return;

  Rule<T> rule = args.rules.template in<T>();
  if (args.made_rules) rule = args.made_rules->template in<T>();
  UpdateOperand<Stored> param(own, 0, first), gradient(own, 1, first);
  UpdateOperand<Stored> states[] = {{own, 2, first}, {own, 3, first}, {own, 4, first}};
  param.load();
  gradient.load();
#pragma unroll
  for (auto& state : states) state.load();
#pragma unroll
  for (int i = 0; i < kUpdatePackSize; ++i) {
    StateLanes<Stored> lane{states, i};
    const lanes::Vec<T> value = param.get(i), slope = gradient.get(i);
    param.set(i, lanes::updated(rule, value, slope, lane).raw);
  }
  param.store();
#pragma unroll
  for (const auto& state : states) state.store();
}

/// Runs on one thread, since a power of doubles costs far more than a thread's share of an update.
__global__ void correct_adam_bias(const __grid_constant__ AdamStepArgs args) {
  if (*args.skip != 0) return;
  const double step = args.step - *args.skipped;
  Rules<AdamRule> rules = args.rules;
  rules.doubles.step_size = args.lr / (1 - pow(rules.doubles.beta1, step));
  rules.doubles.rms_scale = 1 / sqrt(1 - pow(rules.doubles.beta2, step));
  rules.floats.step_size = static_cast<float>(rules.doubles.step_size);
  rules.floats.rms_scale = static_cast<float>(rules.doubles.rms_scale);
  *args.result = rules;
}

template <class Stored>
__global__ void unscale(const __grid_constant__ UnscaleArgs args) {
  const UpdateItem own = own_item(args.items);
  const int64_t first = first_element(own);
  if (first >= own.count) return;

  UpdateOperand<Stored> gradient(own, 0, first);
  gradient.load();
  const float factor = *args.inv_scale;
  bool is_finite = true;
#pragma unroll
  for (int i = 0; i < kUpdatePackSize; ++i) {
    is_finite &= isfinite(gradient.get(i));
    gradient.set(i, gradient.get(i) * factor);
  }
  gradient.store();
  if (!is_finite) atomicExch(args.found_inf, 1.0f);
}

}  // namespace at::cuda
