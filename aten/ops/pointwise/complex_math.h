// The base functions for complex numbers, so that an op's math serves those as it is written.
// `V` is a vector of real parts, and a `Real` is one of those or a number.
//
// It follows math.h, and is included in the same way. Branch cuts are those of the C standard: the
// sign of a zero says which side of a cut a number is on.

template <class V>
struct Complex {
  V re, im;
};

// Arithmetic. A real operand leaves alone the part that it has nothing to do with.

template <class V>
Complex<V> conj(Complex<V> z) {
  return {z.re, -z.im};
}

template <class V>
Complex<V> times_i(Complex<V> z) {
  return {-z.im, z.re};
}

template <class V>
Complex<V> over_i(Complex<V> z) {
  return {z.im, -z.re};
}

template <class V>
Complex<V> operator-(Complex<V> z) {
  return {-z.re, -z.im};
}

template <class V>
Complex<V> operator+(Complex<V> a, Complex<V> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class V, class Real>
Complex<V> operator+(Complex<V> a, Real b) {
  return {a.re + b, a.im};
}
template <class V, class Real>
Complex<V> operator+(Real a, Complex<V> b) {
  return b + a;
}

template <class V>
Complex<V> operator-(Complex<V> a, Complex<V> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class V, class Real>
Complex<V> operator-(Complex<V> a, Real b) {
  return {a.re - b, a.im};
}
template <class V, class Real>
Complex<V> operator-(Real a, Complex<V> b) {
  return {a - b.re, -b.im};
}

// Without fused multiplication, a number times its conjugate is exactly real.
template <class V>
Complex<V> operator*(Complex<V> a, Complex<V> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class V, class Real>
Complex<V> operator*(Complex<V> a, Real b) {
  return {a.re * b, a.im * b};
}
template <class V, class Real>
Complex<V> operator*(Real a, Complex<V> b) {
  return b * a;
}

template <class Mask, class V>
Complex<V> where(Mask mask, Complex<V> yes, Complex<V> no) {
  return {where(mask, yes.re, no.re), where(mask, yes.im, no.im)};
}
template <class Mask, class V, class Real>
Complex<V> where(Mask mask, Complex<V> yes, Real no) {
  return where(mask, yes, Complex<V>{no, 0});
}
template <class Mask, class V, class Real>
Complex<V> where(Mask mask, Real yes, Complex<V> no) {
  return where(mask, Complex<V>{yes, 0}, no);
}

template <class V, class Real>
Complex<V> operator/(Complex<V> a, Real b) {
  return {a.re / b, a.im / b};
}
/// By Smith's method, which squares nothing. Both are first turned so that `b` is nearly real.
template <class V>
Complex<V> operator/(Complex<V> a, Complex<V> b) {
  const auto is_steep = abs(b.re) < abs(b.im);
  const Complex<V> top = where(is_steep, over_i(a), a), bottom = where(is_steep, over_i(b), b);
  const V slope = where(bottom.im == 0, 0, bottom.im / bottom.re);
  return Complex<V>{mul_add(top.im, slope, top.re), mul_add(top.re, -slope, top.im)} /
         mul_add(bottom.im, slope, bottom.re);
}
template <class V, class Real>
Complex<V> operator/(Real a, Complex<V> b) {
  return Complex<V>{a, 0} / b;
}

/// `b` is most often the `alpha = 1` of a sum, which must not turn an infinity into NaN.
template <class V>
Complex<V> mul_add(Complex<V> a, Complex<V> b, Complex<V> c) {
  return where(b.im == 0, a * b.re, a * b) + c;
}

// Tests.

template <class V>
auto operator==(Complex<V> a, Complex<V> b) {
  return (a.re == b.re) & (a.im == b.im);
}
template <class V>
auto operator!=(Complex<V> a, Complex<V> b) {
  return !(a == b);
}
template <class V>
auto operator==(Complex<V> a, double b) {
  return (a.re == b) & (a.im == 0);
}
template <class V>
auto operator!=(Complex<V> a, double b) {
  return !(a == b);
}
/// Only a number on the real axis can pass.
template <class V>
auto operator>=(Complex<V> a, double b) {
  return (a.re >= b) & (a.im == 0);
}

template <class V>
auto isnan(Complex<V> z) {
  return isnan(z.re) | isnan(z.im);
}
template <class V>
auto isinf(Complex<V> z) {
  return isinf(z.re) | isinf(z.im);
}
template <class V>
auto isfinite(Complex<V> z) {
  return isfinite(z.re) & isfinite(z.im);
}

template <class V>
V abs(Complex<V> z) {
  return hypot(z.re, z.im);
}

// The elementary functions. Each is compiled once, and not into every op that uses it.

/// A power of two whose square moves `z` to where `abs` neither overflows nor turns subnormal.
template <class V>
V balancing_root(Complex<V> z) {
  const V size = abs(z.re) + abs(z.im);
  return where(size > 1e30, 0x1p-30, where(size < 1e-30, 0x1p30, V(1)));
}

template <class V>
__attribute__((noinline)) Complex<V> sqrt(Complex<V> z) {
  const V root = balancing_root(z);
  const Complex<V> near = z * (root * root);
  const V larger = where(isinf(z.im), abs(z.im), sqrt(0.5 * (abs(near.re) + abs(near))) / root);
  const V smaller = where(isinf(z.im) | (larger == 0), larger, abs(z.im) / (2 * larger));
  return {where(z.re < 0, smaller, larger), copysign(where(z.re < 0, larger, smaller), z.im)};
}

/// The point of the unit circle at an angle.
template <class V>
__attribute__((noinline)) Complex<V> turn(V angle) {
  return {cos(angle), sin(angle)};
}

/// `{x * cos(angle), y * sin(angle)}`, which stays real at a zero angle even if `y` has overflowed.
template <class V>
Complex<V> on_ellipse(V x, V y, V angle) {
  const Complex<V> unit = turn(angle);
  return {x * unit.re, where((angle == 0) & isinf(y), angle, y * unit.im)};
}

template <class V>
__attribute__((noinline)) Complex<V> exp(Complex<V> z) {
  const V size = exp(z.re);
  return on_ellipse(size, size, z.im);
}

template <class V>
Complex<V> exp2(Complex<V> z) {
  const V size = exp2(z.re);
  return on_ellipse(size, size, z.im * 0.6931471805599453);
}

template <class V>
Complex<V> expm1(Complex<V> z) {
  const V gain = expm1(z.re), half_sine = turn(0.5 * z.im).im;
  const Complex<V> rest = on_ellipse(gain, exp(z.re), z.im);
  return {rest.re - 2 * half_sine * half_sine, rest.im};
}

template <class V>
__attribute__((noinline)) Complex<V> log(Complex<V> z) {
  // Near the unit circle, rounding the magnitude would lose all of a small logarithm.
  const V larger = maximum(abs(z.re), abs(z.im)), smaller = minimum(abs(z.re), abs(z.im));
  const V near_one = 0.5 * log1p(mul_add(smaller, smaller, (larger - 1) * (larger + 1)));
  constexpr double kLogOfScale = 60 * 0.6931471805599453;
  const V root = balancing_root(z);
  const V elsewhere = log(abs(z * (root * root))) - kLogOfScale * sign(root - 1);
  return {where((larger > 0.5) & (larger < 2), near_one, elsewhere), atan2(z.im, z.re)};
}

template <class V>
Complex<V> log1p(Complex<V> z) {
  const Complex<V> plain = log(1 + z);
  const V near_zero = 0.5 * log1p(mul_add(z.re, 2 + z.re, z.im * z.im));
  return {where((abs(z.re) < 0.5) & (abs(z.im) < 0.5), near_zero, plain.re), plain.im};
}

template <class V>
Complex<V> log2(Complex<V> z) {
  return log(z) * 1.4426950408889634;
}

template <class V>
Complex<V> log10(Complex<V> z) {
  return log(z) * 0.4342944819032518;
}

template <class V>
Complex<V> pow(Complex<V> base, Complex<V> exponent) {
  const Complex<V> general = exp(exponent * log(base));
  return where(exponent == 0, 1, where((base == 0) & (exponent.re > 0), 0, general));
}

template <class V>
__attribute__((noinline)) Complex<V> pow_uniform(Complex<V> base, Complex<V> exponent) {
  if (any(exponent == 2)) return base * base;
  if (any(exponent == 1)) return base;
  if (any(exponent == 3)) return base * base * base;
  if (any(exponent == 0.5)) return sqrt(base);
  if (any(exponent == -0.5)) return 1 / sqrt(base);
  if (any(exponent == -1)) return 1 / base;
  if (any(exponent == -2)) return (1 / base) * (1 / base);
  return pow(base, exponent);
}

template <class V>
Complex<V> sigmoid(Complex<V> z) {
  const Complex<V> decay = exp(where(z.re < 0, z, -z));
  return where(z.re < 0, decay, 1) / (decay + 1);
}

template <class V>
__attribute__((noinline)) Complex<V> sinh(Complex<V> z) {
  return on_ellipse(sinh(z.re), cosh(z.re), z.im);
}

template <class V>
__attribute__((noinline)) Complex<V> cosh(Complex<V> z) {
  return on_ellipse(cosh(z.re), sinh(z.re), z.im);
}

template <class V>
__attribute__((noinline)) Complex<V> tanh(Complex<V> z) {
  // From here on the real part is 1 and the other only decays, but the squares would overflow.
  constexpr double kFlat = 20;
  const V x = bounded(z.re, kFlat), grown = sinh(x);
  const Complex<V> unit = turn(z.im);
  const V decay = exp(-2 * abs(z.re - x));
  return Complex<V>{grown * sqrt(1 + grown * grown), unit.re * unit.im * decay} /
         (grown * grown + unit.re * unit.re);
}

// The inverses are Kahan's, from "Branch cuts for complex elementary functions".

template <class V>
__attribute__((noinline)) Complex<V> asin(Complex<V> z) {
  const Complex<V> a = sqrt(1 - z), b = sqrt(1 + z);
  return {atan2(z.re, (a * b).re), asinh((conj(a) * b).im)};
}

template <class V>
Complex<V> acos(Complex<V> z) {
  const Complex<V> a = sqrt(1 - z), b = sqrt(1 + z);
  return {2 * atan2(a.re, b.re), asinh((conj(b) * a).im)};
}

template <class V>
Complex<V> acosh(Complex<V> z) {
  const Complex<V> a = sqrt(z - 1), b = sqrt(z + 1);
  return {asinh((conj(a) * b).re), 2 * atan2(a.im, b.re)};
}

template <class V>
__attribute__((noinline)) Complex<V> atanh(Complex<V> z) {
  // The real part is half the logarithm of the ratio of the distances from -1 and from 1.
  const V x = abs(z.re), y = z.im, near = hypot(1 - x, y), far = hypot(1 + x, y);
  const V excess = where(isinf(near), 0, 2 * (x / near) / (0.5 * near + 0.5 * far));
  return {copysign(0.5 * log1p(excess), z.re), 0.5 * atan2(y, 0.5 * ((1 - x) * (1 + x) - y * y))};
}

template <class V>
Complex<V> sin(Complex<V> z) {
  return over_i(sinh(times_i(z)));
}

template <class V>
Complex<V> cos(Complex<V> z) {
  return cosh(times_i(z));
}

template <class V>
Complex<V> tan(Complex<V> z) {
  return over_i(tanh(times_i(z)));
}

template <class V>
Complex<V> atan(Complex<V> z) {
  return over_i(atanh(times_i(z)));
}

template <class V>
Complex<V> asinh(Complex<V> z) {
  return over_i(asin(times_i(z)));
}
