// The base functions on `Vec<float>` and `Vec<double>`. Each is within a few ULP over its whole
// range and treats NaN, infinities, signed zeros and subnormals as <cmath> does, which Highway's
// own do not. A lane's result never depends on its neighbours, so it does not matter how threads
// divide a tensor.
//
// Compiled once per target, so it has Highway's toggling guard. See targets.h.
#include "taper/aten/cpu/simd/vec.h"

#if defined(TAPER_SIMD_VEC_MATH_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAPER_SIMD_VEC_MATH_H_
#undef TAPER_SIMD_VEC_MATH_H_
#else
#define TAPER_SIMD_VEC_MATH_H_
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "taper/aten/cpu/simd/series.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {

/// True in the lanes that hold an infinity of either sign.
template <class T>
HWY_INLINE Mask<T> isinf(Vec<T> x) {
  if constexpr (std::is_floating_point_v<T>) return abs(x) == std::numeric_limits<T>::infinity();
  return Mask<T>::splat(false);
}

/// True in the lanes that are neither infinite nor NaN.
template <class T>
HWY_INLINE Mask<T> isfinite(Vec<T> x) {
  if constexpr (std::is_floating_point_v<T>) return abs(x) < std::numeric_limits<T>::infinity();
  return Mask<T>::splat(true);
}

/// The magnitude of `x` with the sign of `sign`.
template <class T>
HWY_INLINE Vec<T> copysign(Vec<T> x, Like<T> sign) {
  return hn::CopySign(x.raw, sign.raw);
}

template <class T>
HWY_INLINE Vec<T> sqrt(Vec<T> x) {
  return hn::Sqrt(x.raw);
}

// Where Highway emulates rounding, it may lose the sign of a zero result.
template <class T>
HWY_INLINE Vec<T> floor(Vec<T> x) {
  return copysign(Vec<T>(hn::Floor(x.raw)), x);
}

template <class T>
HWY_INLINE Vec<T> ceil(Vec<T> x) {
  return copysign(Vec<T>(hn::Ceil(x.raw)), x);
}

template <class T>
HWY_INLINE Vec<T> trunc(Vec<T> x) {
  return copysign(Vec<T>(hn::Trunc(x.raw)), x);
}

/// Rounds to the nearest integer, and halves to the even one.
template <class T>
HWY_INLINE Vec<T> round(Vec<T> x) {
  return copysign(Vec<T>(hn::Round(x.raw)), x);
}

namespace reduced {

template <class T>
using BitsOf = Vec<typename Series<T>::Bits>;

template <class To, class From>
HWY_INLINE Vec<To> bit_cast(Vec<From> x) {
  return hn::BitCast(typename Vec<To>::Tag(), x.raw);
}

template <class T>
HWY_INLINE BitsOf<T> bits_of(Vec<T> x) {
  return bit_cast<typename Series<T>::Bits>(x);
}

template <size_t kFrom = 0, class T, size_t kTerms>
HWY_INLINE Vec<T> polynomial(const T (&coefficients)[kTerms], Vec<T> x) {
  if constexpr (kFrom + 1 == kTerms) {
    return coefficients[kFrom];
  } else {
    return mul_add(polynomial<kFrom + 1>(coefficients, x), x, coefficients[kFrom]);
  }
}

// The power of two whose biased exponent is in the low bits of `exponent`.
template <class T>
HWY_INLINE Vec<T> power_of_two(BitsOf<T> exponent) {
  return bit_cast<T>(BitsOf<T>(hn::ShiftLeft<Series<T>::kFractionBits>(exponent.raw)));
}

// exp(x) = 2^k (1 + excess), where the low bits of `exponent` hold k plus the caller's offset.
template <class T>
struct Exponential {
  BitsOf<T> exponent;
  Vec<T> excess;
};

template <class T>
HWY_INLINE Exponential<T> exponential(Vec<T> x, int offset) {
  using S = Series<T>;
  const T rounder = S::kRounder + offset;
  const Vec<T> rounded = mul_add(x, std::numbers::log2e_v<T>, rounder);
  const Vec<T> k = rounded - rounder;
  const Vec<T> r = mul_add(k, -S::kLn2[1], mul_add(k, -S::kLn2[0], x));
  return {bits_of(rounded), mul_add(r * r, polynomial(S::kExp, r), r)};
}

// The value, for an offset of twice the bias. Scaling in two halves lets the product overflow or
// turn subnormal by itself.
template <class T>
HWY_INLINE Vec<T> value_of(Exponential<T> parts) {
  const BitsOf<T> half = hn::ShiftRight<1>(parts.exponent.raw);
  const Vec<T> scale = power_of_two<T>(half);
  return mul_add(parts.excess, scale, scale) * power_of_two<T>(parts.exponent - half);
}

// log(x) = k ln(2) + rest, for positive finite x.
template <class T>
struct Logarithm {
  Vec<T> k, rest;
};

template <class T>
HWY_INLINE Logarithm<T> logarithm(Vec<T> x) {
  using S = Series<T>;
  constexpr auto kUnit = typename S::Bits{1} << S::kFractionBits;
  const Mask<T> subnormal = x < std::numeric_limits<T>::min();
  const BitsOf<T> root_half = bits_of(Vec<T>(std::numbers::sqrt2_v<T> / 2));
  // The shift makes the exponent step at sqrt(2), which centres the mantissa on 1.
  const BitsOf<T> shifted =
      bits_of(where(subnormal, x * kUnit, x)) + (bits_of(Vec<T>(1)) - root_half);
  const BitsOf<T> exponent = hn::ShiftRight<S::kFractionBits>(shifted.raw);
  const Vec<T> k = bit_cast<T>(exponent | bits_of(Vec<T>(S::kRounder))) -
                   where(subnormal, S::kRounder + S::kExponentBias + S::kFractionBits,
                         S::kRounder + S::kExponentBias);
  // log(1 + f) = 2 atanh(s), and 2 s = f - s f keeps the error of the division out of the lead.
  const Vec<T> f = bit_cast<T>((shifted & (kUnit - 1)) + root_half) - 1;
  const Vec<T> s = f / (f + 2);
  const Vec<T> square = s * s;
  return {k, mul_add(s, mul_add(square, polynomial(S::kLog, square), -f), f)};
}

// Keeps `value` where x is positive and finite, and gives any logarithm's value elsewhere.
template <class T>
HWY_INLINE Vec<T> with_log_limits(Vec<T> x, Vec<T> value) {
  using Limits = std::numeric_limits<T>;
  const Vec<T> not_positive = where(x == 0, -Limits::infinity(), Limits::quiet_NaN());
  return where(x > 0, where(x < Limits::infinity(), value, x), not_positive);
}

// sin(x + kQuarterTurns pi / 2). `exact` is the same function from <cmath>, for huge angles.
template <int kQuarterTurns, class T>
HWY_INLINE Vec<T> sine(Vec<T> x, T (*exact)(T)) {
  using S = Series<T>;
  // The reduction cancels nearly every bit, so it needs unrounded products.
  if constexpr (!HWY_NATIVE_FMA) return by_lane(exact, x);
  const Vec<T> rounded = mul_add(x, 2 * std::numbers::inv_pi_v<T>, S::kRounder);
  const Vec<T> k = rounded - S::kRounder;
  const Vec<T> r =
      mul_add(k, -S::kHalfPi[2], mul_add(k, -S::kHalfPi[1], mul_add(k, -S::kHalfPi[0], x)));
  const Vec<T> square = r * r;
  const Vec<T> sin_r = mul_add(r * square, polynomial(S::kSin, square), r);
  const Vec<T> cos_r = mul_add(square, polynomial(S::kCos, square), 1);

  const BitsOf<T> quadrant = bits_of(rounded) + kQuarterTurns;
  const Mask<T> even = {hn::RebindMask(typename Vec<T>::Tag(), ((quadrant & 1) == 0).raw)};
  const BitsOf<T> sign = hn::ShiftLeft<8 * sizeof(T) - 2>((quadrant & 2).raw);
  const Vec<T> value = where(even, sin_r, cos_r) ^ bit_cast<T>(sign);

  const Mask<T> huge = abs(x) > S::kAngleLimit;
  return HWY_UNLIKELY(any(huge)) ? where(huge, by_lane(exact, x), value) : value;
}

// Applies a function of doubles to floats, which spares the result every rounding but the last.
template <class Function, class... Floats>
HWY_INLINE Vec<float> through_doubles(const Function& function, Floats... x) {
  const Vec<double>::Tag doubles;
  const hn::Half<Vec<float>::Tag> half;
  const Vec<double> low = function(hn::PromoteLowerTo(doubles, x.raw)...);
  const Vec<double> high = function(hn::PromoteUpperTo(doubles, x.raw)...);
  return hn::Combine(Vec<float>::Tag(), hn::DemoteTo(half, high.raw), hn::DemoteTo(half, low.raw));
}

}  // namespace reduced

template <class T>
HWY_INLINE Vec<T> exp(Vec<T> x) {
  using S = Series<T>;
  const Vec<T> bounded = at_most(at_least(x, -S::kExpLimit), S::kExpLimit);
  return reduced::value_of(reduced::exponential(bounded, 2 * S::kExponentBias));
}

/// 2 to the power of `x`, which is exact for an integer.
template <class T>
HWY_INLINE Vec<T> exp2(Vec<T> x) {
  using S = Series<T>;
  constexpr T kLimit = S::kExpLimit * std::numbers::log2e_v<T>;
  constexpr T kRounder = S::kRounder + 2 * S::kExponentBias;
  const Vec<T> bounded = at_most(at_least(x, -kLimit), kLimit), rounded = bounded + kRounder;
  const Vec<T> r = (bounded - (rounded - kRounder)) * std::numbers::ln2_v<T>;
  return reduced::value_of<T>(
      {reduced::bits_of(rounded), mul_add(r * r, reduced::polynomial(S::kExp, r), r)});
}

/// exp(x) - 1, accurate near zero.
template <class T>
HWY_INLINE Vec<T> expm1(Vec<T> x) {
  using S = Series<T>;
  // Half the scale is finite wherever the result is.
  const auto [exponent, excess] =
      reduced::exponential(at_most(at_least(x, -40), S::kExpOverflow), S::kExponentBias - 1);
  const Vec<T> half_scale = reduced::power_of_two<T>(exponent);
  const Vec<T> half = mul_add(excess, half_scale, half_scale - 0.5);
  return where(abs(x) < std::numeric_limits<T>::epsilon() / 2, x, half + half);
}

template <class T>
HWY_INLINE Vec<T> tanh(Vec<T> x) {
  // tanh(20) rounds to 1 in double.
  const Vec<T> a = at_most(abs(x), 20);
  const auto [exponent, excess] = reduced::exponential(a + a, Series<T>::kExponentBias);
  const Vec<T> scale = reduced::power_of_two<T>(exponent);
  const Vec<T> growth = mul_add(excess, scale, scale - 1);
  return copysign(growth / (growth + 2), x);
}

/// 1 / (1 + exp(-x)).
template <class T>
HWY_INLINE Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> decay = exp(-abs(x));
  return where(x < 0, decay, 1) / (decay + 1);
}

template <class T>
HWY_INLINE Vec<T> log(Vec<T> x) {
  const auto [k, rest] = reduced::logarithm(x);
  return reduced::with_log_limits(
      x, mul_add(k, Series<T>::kLn2[0], mul_add(k, Series<T>::kLn2[1], rest)));
}

template <class T>
HWY_INLINE Vec<T> log2(Vec<T> x) {
  const auto [k, rest] = reduced::logarithm(x);
  return reduced::with_log_limits(x, mul_add(rest, std::numbers::log2e_v<T>, k));
}

/// log(1 + x), accurate near zero.
template <class T>
HWY_INLINE Vec<T> log1p(Vec<T> x) {
  const Vec<T> sum = x + 1;
  const auto [k, rest] = reduced::logarithm(sum);
  // What the sum rounded away, times the slope of the logarithm.
  const Vec<T> lost = (x - (sum - 1)) / sum;
  const Vec<T> value = mul_add(k, Series<T>::kLn2[0], mul_add(k, Series<T>::kLn2[1], lost) + rest);
  return reduced::with_log_limits(sum, where(x == 0, x, value));
}

template <class T>
HWY_INLINE Vec<T> sin(Vec<T> x) {
  return where(x == 0, x, reduced::sine<0, T>(x, std::sin));
}

template <class T>
HWY_INLINE Vec<T> cos(Vec<T> x) {
  return reduced::sine<1, T>(x, std::cos);
}

/// Finds the angle as a multiple of pi / 4 plus atan(t), for a `t` no larger than a half.
template <class T>
HWY_INLINE Vec<T> atan2(Vec<T> y, Like<T> x) {
  using S = Series<T>;
  const Vec<T> larger = maximum(abs(x), abs(y)), smaller = minimum(abs(x), abs(y));
  // Near a diagonal the difference is exact. Two infinities are on one, and two zeros are not.
  const Mask<T> diagonal = !(larger - smaller >= smaller);
  const Vec<T> scale = where(larger > 1, 0.5, Vec<T>(1));  // Keeps the sum finite.
  const Vec<T> slope = where(diagonal, (smaller - larger) * scale, smaller) /
                       where(diagonal, smaller * scale + larger * scale, larger);
  Vec<T> eighths = where(diagonal, 1, Vec<T>(0)), t = where(smaller == larger, 0, slope);
  const Mask<T> steep = abs(y) > abs(x), backward = copysign(Vec<T>(1), x) < 0;
  eighths = where(steep, 2 - eighths, eighths);
  eighths = where(backward, 4 - eighths, eighths);
  t = where(steep ^ backward, -t, t);
  const Vec<T> square = t * t;
  const Vec<T> rest =
      mul_add(t * square, reduced::polynomial(S::kAtan, square), eighths * S::kQuarterPi[1]);
  return copysign(mul_add(eighths, S::kQuarterPi[0], t) + rest, y);
}

template <class T>
HWY_INLINE Vec<T> atan(Vec<T> x) {
  return atan2(x, 1);
}

template <class T>
HWY_INLINE Vec<T> erf(Vec<T> x) {
  using S = Series<T>;
  const Vec<T> a = at_most(abs(x), S::kErfLimit);
  const Vec<T> near = mul_add(a, reduced::polynomial(S::kErf, a * a), a);
  const auto [exponent, excess] =
      reduced::exponential(reduced::polynomial(S::kLogErfc, a - 1), S::kExponentBias);
  const Vec<T> scale = reduced::power_of_two<T>(exponent);
  return copysign(where(a < 1, near, 1 - mul_add(excess, scale, scale)), x);
}

template <class T>
HWY_INLINE Vec<T> pow(Vec<T> base, Like<T> exponent) {
  if constexpr (std::is_same_v<T, double> || !HWY_NATIVE_FMA) {
    return by_lane<T>(std::pow, base, exponent);
  } else {
    // The exponential magnifies the error of the product, so that is formed in double.
    const Vec<T> value = reduced::through_doubles([](Vec<double> size, Vec<double> power)
                                                      HWY_ATTR { return exp(log(size) * power); },
                                                  abs(base), exponent);

    const Mask<T> whole = trunc(exponent) == exponent;
    const Mask<T> odd = whole & (trunc(exponent * 0.5) * 2 != exponent);
    const Vec<T> signed_value = where(odd, copysign(value, base), value);
    const Mask<T> special = isnan(value) | ((base < 0) & !whole);
    if (HWY_LIKELY(!any(special))) return signed_value;
    return where(special, by_lane<T>(std::pow, base, exponent), signed_value);
  }
}

/// `pow` for an exponent that is the same in every lane, which makes the common ones cheap. A half
/// power is a square root, also for -0 and -infinity.
template <class T>
HWY_INLINE Vec<T> pow_uniform(Vec<T> base, Like<T> exponent) {
  const T power = hn::GetLane(exponent.raw);
  if (power == 2) return base * base;
  if (power == 1) return base;
  if (power == 3) return base * base * base;
  if (power == 4) return (base * base) * (base * base);
  if (power == T(0.5)) return sqrt(base);
  if (power == T(-0.5)) return 1 / sqrt(base);
  if (power == 0) return 1;
  // Inverting first keeps the intermediate values in range wherever the result is.
  const Vec<T> inverse = 1 / base;
  if (power == -1) return inverse;
  if (power == -2) return inverse * inverse;
  if (power == -3) return inverse * inverse * inverse;
  return pow(base, exponent);
}

template <class T>
HWY_INLINE Vec<T> log10(Vec<T> x) {
  if constexpr (std::is_same_v<T, double>) {
    return by_lane<T>(std::log10, x);
  } else {
    return reduced::through_doubles(
        [](Vec<double> wide) HWY_ATTR { return log(wide) * std::numbers::log10e; }, x);
  }
}

template <class T>
HWY_INLINE Vec<T> tan(Vec<T> x) {
  if constexpr (std::is_same_v<T, double> || !HWY_NATIVE_FMA) {
    return by_lane<T>(std::tan, x);
  } else {
    return reduced::through_doubles([](Vec<double> wide) HWY_ATTR { return sin(wide) / cos(wide); },
                                    x);
  }
}

template <class T>
HWY_INLINE Vec<T> fmod(Vec<T> x, Like<T> divisor) {
  if constexpr (!HWY_NATIVE_FMA) return by_lane<T>(std::fmod, x, divisor);
  // A remainder is always representable, so one fused step finds it exactly. The quotient is one
  // too high where the division rounded up to an integer.
  const Vec<T> a = abs(x), b = abs(divisor), quotient = hn::Trunc((a / b).raw);
  const Vec<T> rest = mul_add(-quotient, b, a);
  const Vec<T> value = copysign(where(rest < 0, mul_add(1 - quotient, b, a), rest), x);
  const Mask<T> special = isnan(value) | !(quotient < 1 / std::numeric_limits<T>::epsilon());
  if (HWY_LIKELY(!any(special))) return value;
  return where(special, by_lane<T>(std::fmod, x, divisor), value);
}

}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAPER_SIMD_VEC_MATH_H_
