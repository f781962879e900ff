// `Vec<T>` and `Mask<T>`: one full register of the current Highway target, with ordinary operators.
// A number mixes with a vector anywhere and is converted to the lane type.
//
// Compiled once per target, so it has Highway's toggling guard. See targets.h.
#if defined(TAPER_SIMD_VEC_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAPER_SIMD_VEC_H_
#undef TAPER_SIMD_VEC_H_
#else
#define TAPER_SIMD_VEC_H_
#endif

#include "taper/aten/cpu/simd/targets.h"

// Highway comes after targets.h.
#include <hwy/highway.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// As many `T` as fit a register. `Vec<bool>` has byte lanes.
template <class T>
struct Vec {
  using Element = T;
  using Lane = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
  using Tag = hn::ScalableTag<Lane>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());

  Vec() = default;
  HWY_INLINE Vec(hn::Vec<Tag> lanes) : raw(lanes) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  HWY_INLINE Vec(Number value) : raw(hn::Set(Tag(), static_cast<T>(value))) {}

  /// `value` in every lane.
  static HWY_INLINE Vec splat(T value) { return value; }

  /// Reads `kLanes` elements, at any alignment.
  static HWY_INLINE Vec load(const T* from) {
    return hn::LoadU(Tag(), reinterpret_cast<const Lane*>(from));
  }

  /// Reads the first `min(count, kLanes)` elements and no more. Other lanes hold `fill`.
  static HWY_INLINE Vec load(const T* from, int64_t count, T fill = T()) {
    if (HWY_LIKELY(count >= kLanes)) return load(from);
    if constexpr (kHasMaskedMoves) {
      // On AVX2, `MaskedLoadOr` reads the whole vector.
      const auto wanted = hn::FirstN(Tag(), count);
      return hn::IfThenElse(wanted,
                            hn::MaskedLoad(wanted, Tag(), reinterpret_cast<const Lane*>(from)),
                            Vec(fill).raw);
    } else {
      T padded[kLanes];
      Vec(fill).store(padded);
      std::memcpy(padded, from, count * sizeof(T));
      return load(padded);
    }
  }

  /// Writes `kLanes` elements, at any alignment.
  HWY_INLINE void store(T* to) const { hn::StoreU(raw, Tag(), reinterpret_cast<Lane*>(to)); }

  /// Writes the first `min(count, kLanes)` elements and no more.
  HWY_INLINE void store(T* to, int64_t count) const {
    if (HWY_LIKELY(count >= kLanes)) return store(to);
    if constexpr (kHasMaskedMoves) {
      hn::BlendedStore(raw, hn::FirstN(Tag(), count), Tag(), reinterpret_cast<Lane*>(to));
    } else {
      T padded[kLanes];
      store(padded);
      std::memcpy(to, padded, count * sizeof(T));
    }
  }

  HWY_INLINE Vec& operator+=(Vec other) { return *this = *this + other; }
  HWY_INLINE Vec& operator-=(Vec other) { return *this = *this - other; }
  HWY_INLINE Vec& operator*=(Vec other) { return *this = *this * other; }
  HWY_INLINE Vec& operator/=(Vec other) { return *this = *this / other; }

  hn::Vec<Tag> raw;

 private:
  // Whether the target can load and store some lanes without touching the memory of the rest.
  static constexpr bool kHasMaskedMoves =
      HWY_ARCH_X86 && (HWY_TARGET <= HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && sizeof(T) >= 4));
};

/// One truth value for each lane of a `Vec<T>`.
template <class T>
struct Mask {
  using Element = bool;
  using Tag = typename Vec<T>::Tag;
  static constexpr int64_t kLanes = Vec<T>::kLanes;

  /// True in the first `count` lanes.
  static HWY_INLINE Mask first(int64_t count) {
    return {hn::FirstN(Tag(), count < kLanes ? count : kLanes)};
  }

  /// `value` in every lane.
  static HWY_INLINE Mask splat(bool value) { return {hn::SetMask(Tag(), value)}; }

  /// Reads the first `min(count, kLanes)` bools and no more. Other lanes are false.
  static HWY_INLINE Mask load(const bool* from, int64_t count = kLanes) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(from);
    uint8_t padded[kLanes];
    if (HWY_UNLIKELY(count < kLanes)) {
      std::memset(padded, 0, kLanes);
      bytes = static_cast<const uint8_t*>(std::memcpy(padded, from, count));
    }
    const auto narrow = hn::LoadU(Bytes(), bytes);
    if constexpr (sizeof(T) == 1) {
      return {hn::Ne(narrow, hn::Zero(Bytes()))};
    } else {
      return {hn::RebindMask(Tag(), hn::Gt(hn::PromoteTo(Ints(), narrow), hn::Zero(Ints())))};
    }
  }

  /// Writes the first `min(count, kLanes)` lanes as bools and no more.
  HWY_INLINE void store(bool* to, int64_t count = kLanes) const {
    const hn::RebindToUnsigned<Tag> words;
    const auto ones = hn::IfThenElseZero(hn::RebindMask(words, raw), hn::Set(words, 1));
    uint8_t padded[kLanes];
    uint8_t* bytes = HWY_LIKELY(count >= kLanes) ? reinterpret_cast<uint8_t*>(to) : padded;
    if constexpr (sizeof(T) == 1) {
      hn::StoreU(ones, Bytes(), bytes);
    } else {
      hn::StoreU(hn::TruncateTo(Bytes(), ones), Bytes(), bytes);
    }
    if (HWY_UNLIKELY(count < kLanes)) std::memcpy(to, padded, count);
  }

  HWY_INLINE Mask operator&(Mask other) const { return {hn::And(raw, other.raw)}; }
  HWY_INLINE Mask operator|(Mask other) const { return {hn::Or(raw, other.raw)}; }
  HWY_INLINE Mask operator^(Mask other) const { return {hn::Xor(raw, other.raw)}; }
  HWY_INLINE Mask operator!() const { return {hn::Not(raw)}; }

  hn::Mask<Tag> raw;

 private:
  using Bytes = hn::Rebind<uint8_t, Tag>;
  using Ints = hn::RebindToSigned<Tag>;
};

/// The second operand of a function on `Vec<T>`: it takes no part in deduction, so a number fits.
template <class T>
using Like = std::type_identity_t<Vec<T>>;

// Defines `vector OP vector`, `vector OP number` and `number OP vector`. In-class friends would be
// shorter, but GCC compiles those without the target's instruction set.
#define TAPER_VEC_OPERATOR(Result, OP, expression)            \
  template <class T>                                          \
  HWY_INLINE Result<T> operator OP(Vec<T> a, Like<T> b) {     \
    return {expression};                                      \
  }                                                           \
  template <class Number, class T>                            \
    requires std::is_arithmetic_v<Number>                     \
  HWY_INLINE Result<T> operator OP(Number number, Vec<T> b) { \
    return Vec<T>(number) OP b;                               \
  }
TAPER_VEC_OPERATOR(Vec, +, hn::Add(a.raw, b.raw))
TAPER_VEC_OPERATOR(Vec, -, hn::Sub(a.raw, b.raw))
TAPER_VEC_OPERATOR(Vec, *, hn::Mul(a.raw, b.raw))
TAPER_VEC_OPERATOR(Vec, /, hn::Div(a.raw, b.raw))
TAPER_VEC_OPERATOR(Vec, &, hn::And(a.raw, b.raw))
TAPER_VEC_OPERATOR(Vec, |, hn::Or(a.raw, b.raw))
TAPER_VEC_OPERATOR(Vec, ^, hn::Xor(a.raw, b.raw))
TAPER_VEC_OPERATOR(Mask, ==, hn::Eq(a.raw, b.raw))
TAPER_VEC_OPERATOR(Mask, <, hn::Lt(a.raw, b.raw))
TAPER_VEC_OPERATOR(Mask, <=, hn::Le(a.raw, b.raw))
TAPER_VEC_OPERATOR(Mask, >, hn::Gt(a.raw, b.raw))
TAPER_VEC_OPERATOR(Mask, >=, hn::Ge(a.raw, b.raw))
// Highway's Ne is false for NaN on some targets.
TAPER_VEC_OPERATOR(Mask, !=, hn::Not(hn::Eq(a.raw, b.raw)))
#undef TAPER_VEC_OPERATOR

template <class T>
HWY_INLINE Vec<T> operator-(Vec<T> x) {
  return hn::Neg(x.raw);
}

template <class T>
HWY_INLINE Vec<T> operator~(Vec<T> x) {
  return std::is_same_v<T, bool> ? x ^ 1 : Vec<T>(hn::Not(x.raw));
}

/// Whether some lane is true.
template <class T>
HWY_INLINE bool any(Mask<T> mask) {
  return !hn::AllFalse(typename Vec<T>::Tag(), mask.raw);
}

/// Whether every lane is true.
template <class T>
HWY_INLINE bool all(Mask<T> mask) {
  return hn::AllTrue(typename Vec<T>::Tag(), mask.raw);
}

/// `yes` in the true lanes and `no` in the rest.
template <class T>
HWY_INLINE Vec<T> where(Mask<T> mask, Like<T> yes, Like<T> no) {
  return hn::IfThenElse(mask.raw, yes.raw, no.raw);
}

/// `a * b + c`, rounded once where the target can.
template <class T>
HWY_INLINE Vec<T> mul_add(Vec<T> a, Like<T> b, Like<T> c) {
  return hn::MulAdd(a.raw, b.raw, c.raw);
}

/// True in the NaN lanes.
template <class T>
HWY_INLINE Mask<T> isnan(Vec<T> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return {hn::IsNaN(x.raw)};
  } else {
    return Mask<T>::splat(false);
  }
}

/// `x`, raised to `bound` where it is lower. NaN in `x` stays; NaN in `bound` is ignored.
template <class T>
HWY_INLINE Vec<T> at_least(Vec<T> x, Like<T> bound) {
  // The x86 instruction returns its second operand when the two are unordered.
  if constexpr (HWY_ARCH_X86) return hn::Max(bound.raw, x.raw);
  return where(x < bound, bound, x);
}

/// `x`, lowered to `bound` where it is higher. NaN in `x` stays; NaN in `bound` is ignored.
template <class T>
HWY_INLINE Vec<T> at_most(Vec<T> x, Like<T> bound) {
  if constexpr (HWY_ARCH_X86) return hn::Min(bound.raw, x.raw);
  return where(x > bound, bound, x);
}

/// The larger of two values, or NaN if either is.
template <class T>
HWY_INLINE Vec<T> maximum(Vec<T> a, Like<T> b) {
  return where(isnan(b), b, at_least(a, b));
}

/// The smaller of two values, or NaN if either is.
template <class T>
HWY_INLINE Vec<T> minimum(Vec<T> a, Like<T> b) {
  return where(isnan(b), b, at_most(a, b));
}

/// The magnitude. The most negative integer is its own.
template <class T>
HWY_INLINE Vec<T> abs(Vec<T> x) {
  return hn::Abs(x.raw);
}

/// The sum of all lanes.
template <class T>
HWY_INLINE T reduce_sum(Vec<T> x) {
  return hn::ReduceSum(typename Vec<T>::Tag(), x.raw);
}

/// The largest lane, or NaN if any is.
template <class T>
HWY_INLINE T reduce_max(Vec<T> x) {
  return any(isnan(x)) ? reduce_sum(x) : hn::ReduceMax(typename Vec<T>::Tag(), x.raw);
}

/// The smallest lane, or NaN if any is.
template <class T>
HWY_INLINE T reduce_min(Vec<T> x) {
  return any(isnan(x)) ? reduce_sum(x) : hn::ReduceMin(typename Vec<T>::Tag(), x.raw);
}

/// Applies a scalar function to each lane, for what has no vector form.
template <class T>
HWY_INLINE Vec<T> by_lane(T (*function)(T), Vec<T> x) {
  T lanes[Vec<T>::kLanes];
  x.store(lanes);
  for (T& lane : lanes) lane = function(lane);
  return Vec<T>::load(lanes);
}

/// Applies a scalar function to each pair of lanes.
template <class T>
HWY_INLINE Vec<T> by_lane(T (*function)(T, T), Vec<T> a, Vec<T> b) {
  T left[Vec<T>::kLanes], right[Vec<T>::kLanes];
  a.store(left);
  b.store(right);
  for (int64_t i = 0; i < Vec<T>::kLanes; ++i) left[i] = function(left[i], right[i]);
  return Vec<T>::load(left);
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAPER_SIMD_VEC_H_
