// The base functions of aten/ops/pointwise/math.h, for one element per thread. As in the CPU's
// `Vec`, a number mixes with a lane anywhere and takes its type, so `0.5 * x` stays in float.
#pragma once

#include "taper/aten/cuda/device/numbers.cuh"

namespace at::cuda::lanes {

/// The type that an op computes in for tensors of `Stored`. Narrow integers wrap when stored.
template <class Stored>
using Lane = Conditional<kIsFloating<Stored> || kIsSame<Stored, bool>, compute_t<Stored>, int64_t>;

template <class T>
struct Mask {
  friend Mask operator&(Mask a, Mask b) { return {a.raw && b.raw}; }
  friend Mask operator|(Mask a, Mask b) { return {a.raw || b.raw}; }
  friend Mask operator^(Mask a, Mask b) { return {a.raw != b.raw}; }
  Mask operator!() const { return {!raw}; }

  bool raw;
};

// The kernel has reported a zero divisor. Dividing by -1 overflows for one dividend.
inline __noinline__ int64_t quotient(int64_t a, int64_t b) {
  if (b == -1) return 0 - static_cast<uint64_t>(a);
  return b == 0 ? 0 : a / b;
}

inline __noinline__ int64_t power(int64_t base, int64_t exponent) {
  // A negative power is a fraction, which truncates to zero.
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1, factor = base;
  for (uint64_t bits = exponent; bits != 0; bits >>= 1, factor *= factor) {
    if (bits & 1) result *= factor;
  }
  return result;
}

template <class T>
struct Vec {
  /// Integers wrap on overflow, which only unsigned arithmetic promises.
  using Wrapping = Conditional<kIsFloating<T>, T, uint64_t>;

  Vec() = default;
  template <class Number>
  Vec(Number number) : raw(static_cast<T>(number)) {}

  friend Vec operator+(Vec a, Vec b) { return Wrapping(a.raw) + Wrapping(b.raw); }
  friend Vec operator-(Vec a, Vec b) { return Wrapping(a.raw) - Wrapping(b.raw); }
  friend Vec operator*(Vec a, Vec b) { return Wrapping(a.raw) * Wrapping(b.raw); }
  friend Vec operator/(Vec a, Vec b) {
    if constexpr (kIsFloating<T>) {
      return a.raw / b.raw;
    } else {
      return quotient(a.raw, b.raw);
    }
  }
  Vec operator-() const { return -Wrapping(raw); }

  friend Vec operator&(Vec a, Vec b) { return a.raw & b.raw; }
  friend Vec operator|(Vec a, Vec b) { return a.raw | b.raw; }
  friend Vec operator^(Vec a, Vec b) { return a.raw ^ b.raw; }
  Vec operator~() const { return raw ^ static_cast<T>(-1); }

  friend Mask<T> operator==(Vec a, Vec b) { return {a.raw == b.raw}; }
  friend Mask<T> operator!=(Vec a, Vec b) { return {a.raw != b.raw}; }
  friend Mask<T> operator<(Vec a, Vec b) { return {a.raw < b.raw}; }
  friend Mask<T> operator<=(Vec a, Vec b) { return {a.raw <= b.raw}; }
  friend Mask<T> operator>(Vec a, Vec b) { return {a.raw > b.raw}; }
  friend Mask<T> operator>=(Vec a, Vec b) { return {a.raw >= b.raw}; }

  T raw;
};

/// A later operand of a function on `Vec<T>`: it takes no part in deduction, so a number fits.
template <class T>
using Like = Conditional<true, Vec<T>, void>;

template <class T>
Vec<T> where(Mask<T> mask, Like<T> yes, Like<T> no) {
  return mask.raw ? yes.raw : no.raw;
}

template <class T>
bool any(Mask<T> mask) {
  return mask.raw;
}

template <class T>
Vec<T> mul_add(Vec<T> a, Like<T> b, Like<T> c) {
  if constexpr (kIsFloating<T>) {
    return ::fma(a.raw, b.raw, c.raw);
  } else {
    return a * b + c;
  }
}

template <class T>
Vec<T> abs(Vec<T> x) {
  if constexpr (kIsFloating<T>) {
    return ::fabs(x.raw);
  } else {
    return where(x < 0, -x, x);
  }
}

template <class T>
Mask<T> isnan(Vec<T> x) {
  return x != x;
}

template <class T>
Mask<T> isinf(Vec<T> x) {
  return {kIsFloating<T> && abs(x).raw == highest<T>()};
}

template <class T>
Mask<T> isfinite(Vec<T> x) {
  return {!kIsFloating<T> || abs(x).raw < highest<T>()};
}

/// NaN in `x` stays, and NaN in `bound` is ignored.
template <class T>
Vec<T> at_least(Vec<T> x, Like<T> bound) {
  return where(x < bound, bound, x);
}

template <class T>
Vec<T> at_most(Vec<T> x, Like<T> bound) {
  return where(x > bound, bound, x);
}

/// NaN if either is.
template <class T>
Vec<T> maximum(Vec<T> a, Like<T> b) {
  return where(isnan(b), b, at_least(a, b));
}

template <class T>
Vec<T> minimum(Vec<T> a, Like<T> b) {
  return where(isnan(b), b, at_most(a, b));
}

// The braces refuse a float function that turned out to compute in double. Integers reach only the
// functions that round, which leave them as they are.
#define TAPER_LANE_FUNCTION(name, builtin) \
  template <class T>                       \
  Vec<T> name(Vec<T> x) {                  \
    if constexpr (kIsFloating<T>) {        \
      return T{::builtin(x.raw)};          \
    } else {                               \
      return x;                            \
    }                                      \
  }
TAPER_LANE_FUNCTION(floor, floor)
TAPER_LANE_FUNCTION(ceil, ceil)
TAPER_LANE_FUNCTION(trunc, trunc)
TAPER_LANE_FUNCTION(round, rint)
TAPER_LANE_FUNCTION(sqrt, sqrt)
TAPER_LANE_FUNCTION(exp, exp)
TAPER_LANE_FUNCTION(exp2, exp2)
TAPER_LANE_FUNCTION(expm1, expm1)
TAPER_LANE_FUNCTION(log, log)
TAPER_LANE_FUNCTION(log1p, log1p)
TAPER_LANE_FUNCTION(log2, log2)
TAPER_LANE_FUNCTION(log10, log10)
TAPER_LANE_FUNCTION(sin, sin)
TAPER_LANE_FUNCTION(cos, cos)
TAPER_LANE_FUNCTION(tan, tan)
TAPER_LANE_FUNCTION(atan, atan)
TAPER_LANE_FUNCTION(tanh, tanh)
TAPER_LANE_FUNCTION(erf, erf)
#undef TAPER_LANE_FUNCTION

template <class T>
Vec<T> atan2(Vec<T> y, Like<T> x) {
  return T{::atan2(y.raw, x.raw)};
}

inline Vec<int64_t> shift_left(Vec<int64_t> x, Vec<int64_t> count) { return x.raw << count.raw; }
inline Vec<int64_t> shift_right(Vec<int64_t> x, Vec<int64_t> count) { return x.raw >> count.raw; }

template <class T>
Vec<T> copysign(Vec<T> x, Like<T> sign) {
  return T{::copysign(x.raw, sign.raw)};
}

template <class T>
Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> decay = exp(-abs(x));
  return where(x < 0, decay, 1) / (decay + 1);
}

template <class T>
Vec<T> fmod(Vec<T> x, Like<T> divisor) {
  if constexpr (kIsFloating<T>) {
    return T{::fmod(x.raw, divisor.raw)};
  } else {
    return x - x / divisor * divisor;
  }
}

template <class T>
Vec<T> pow(Vec<T> base, Like<T> exponent) {
  if constexpr (kIsFloating<T>) {
    return T{::pow(base.raw, exponent.raw)};
  } else {
    return power(base.raw, exponent.raw);
  }
}

/// `pow` for an exponent that all threads share, so that the common ones can branch to cheap forms.
template <class T>
Vec<T> pow_uniform(Vec<T> base, Like<T> exponent) {
  if (exponent.raw == 2) return base * base;
  if (exponent.raw == 1) return base;
  if constexpr (kIsFloating<T>) {
    if (exponent.raw == 3) return base * base * base;
    if (exponent.raw == T(0.5)) return sqrt(base);
    if (exponent.raw == T(-0.5)) return 1 / sqrt(base);
    if (exponent.raw == -1) return 1 / base;
    if (exponent.raw == -2) return (1 / base) * (1 / base);
  }
  return pow(base, exponent);
}

}  // namespace at::cuda::lanes
