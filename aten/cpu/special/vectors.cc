// Section numbers are those of NIST's DLMF.
#include "taper/aten/cpu/special/vectors.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <limits>
#include <numbers>

#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/special/vectors.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

using V = Vec<double>;
using reduced::polynomial;

constexpr double kBeyond = std::numeric_limits<double>::quiet_NaN();

// Both fits interpolate at Chebyshev's nodes, and have the lowest power first.
/// (1 + 2 x) exp(x^2) erfc(x) in (x - 4) / (x + 4), for x >= 0.
constexpr double kScaledErfc[] = {
    1.2329951186255526,      -0.1396211168405625,    0.015379652102610162,
    0.0680970542546862,      -0.10103906603585294,   0.09373283499865172,
    -0.06633036582050367,    0.0371675155318432,     -0.01619773397992426,
    0.005031970032548695,    -0.0007577737141838885, -0.00019925700412184815,
    0.0001506231178516207,   -2.439811794207995e-05, -1.1225140354449658e-05,
    5.707239573693257e-06,   2.980596055322769e-07,  -8.218020654813044e-07,
    7.111912428010423e-08,   1.0683442926744586e-07, -1.6357383982124768e-08,
    -1.2544825403855518e-08, 1.5712153638319064e-09, 9.655408225482863e-10};
/// erfinv(y) / y in w - kInverseCentre, where w = -log(1 - y^2) is at most twice that.
constexpr double kErfInverse[] = {
    1.6536545626831027,      0.24015818242558834,    -0.006033670871426851,
    -0.0007407025341546431,  0.00018673420801981186, -1.3882523393957483e-05,
    -1.3654691758785656e-06, 4.23478816822246e-07,   -2.907039127564132e-08,
    -4.1126604371632185e-09, 1.051223377050429e-09,  -5.414303283919504e-11,
    -1.2978805369932565e-11, 2.6305268312595183e-12, -8.07192593899004e-14,
    -4.0020031087558496e-14, 6.521333511502239e-15,  -3.94018812230432e-17,
    -1.2215637192404172e-16, 1.5510787009902526e-17, 6.075050702072414e-19,
    -3.4734793888538036e-19, 1.999259988861535e-20,  3.194015548136271e-21,
    -3.5932028927020693e-22};
constexpr double kInverseCentre = 3.125;

// Asymptotic series in 1 / x^2 (5.11.1, 5.11.2 and 5.15.8), which are exact from kFar on.
constexpr int kFar = 12;
constexpr double kLogGamma[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                1.0 / 1188, -691.0 / 360360, 1.0 / 156};
constexpr double kDigamma[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                               1.0 / 132, -691.0 / 32760, 1.0 / 12};
constexpr double kTrigamma[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                5.0 / 66, -691.0 / 2730, 7.0 / 6};

/// exp(x^2) erfc(x), for x >= 0.
HWY_NOINLINE V scaled_tail(V x) {
  return polynomial(kScaledErfc, (x - 4) / (x + 4)) * 0.5 / (x + 0.5);
}

/// exp(sign x^2). The exponential would magnify the rounding of the square, so that is split.
HWY_NOINLINE V gaussian(V x, double sign) {
  constexpr double kSmallExp[] = {1, 1, 1.0 / 2, 1.0 / 6};
  x = at_most(abs(x), 28);
  const V lead = round(x * 0x1p20) * 0x1p-20;
  return exp(lead * lead * sign) * polynomial(kSmallExp, (x - lead) * (x + lead) * sign);
}

HWY_INLINE V complement(V x) {
  const V tail = gaussian(x, -1) * scaled_tail(abs(x));
  return where(x < 0, 2 - tail, tail);
}

HWY_INLINE V scaled_complement(V x) {
  const V tail = scaled_tail(abs(x));
  return where(x < 0, 2 * gaussian(x, 1) - tail, tail);
}

HWY_INLINE V log_normal_cdf(V x) {
  const V t = x / std::numbers::sqrt2, half_tail = 0.5 * scaled_tail(abs(t));
  return where(x < 0, log(half_tail) - t * t, log1p(-half_tail * gaussian(t, -1)));
}

/// Takes 1 - y^2 too, which the caller can form without cancellation.
HWY_NOINLINE V erf_inverse(V y, V rest) {
  const V offset = -log(rest) - kInverseCentre;
  return where(offset <= kInverseCentre, y * polynomial(kErfInverse, offset), kBeyond);
}

/// The recurrence (5.5.1) takes a small x far out. Its terms cancel near the roots at 1 and 2.
HWY_INLINE V log_gamma(V x, bool in_full) {
  constexpr double kLogRootTwoPi = 0.9189385332046728;
  V product = x;
  for (int k = 1; k < kFar; ++k) product *= x + k;
  const V z = where(x < kFar, x + kFar, x), r = 1 / z;
  const V value = (z - 0.5) * (log(z) - 1) + (kLogRootTwoPi - 0.5) +
                  r * polynomial(kLogGamma, r * r) - log(where(x < kFar, product, 1));
  return where((x > 0) & (abs(value) > (in_full ? 16 : 1e-6)), value, kBeyond);
}

/// The derivative of that of order 1 or 2. The terms of the recurrence share one division.
template <int kOrder>
HWY_INLINE V log_gamma_slope(V x) {
  V numerator = 0, denominator = 1;
  for (int k = 0; k < kFar; ++k) {
    const V term = kOrder == 1 ? x + k : (x + k) * (x + k);
    numerator = mul_add(numerator, term, denominator);
    denominator *= term;
  }
  const V steps = where(x < kFar, numerator / denominator, 0);
  const V z = where(x < kFar, x + kFar, x), r = 1 / z;
  const V value = kOrder == 1 ? log(z) - r * (0.5 + r * polynomial(kDigamma, r * r)) - steps
                              : r * (1 + r * (0.5 + r * polynomial(kTrigamma, r * r))) + steps;
  return where(x > 0, value, kBeyond);
}

/// A modified Bessel function, by its power series (10.25.2) and its asymptotic one (10.40.1).
class BesselI {
 public:
  explicit BesselI(int order) : order_(std::abs(order)) {
    for (int k = 1; k <= order_; ++k) near_[0] /= k;
    for (int k = 1; k < std::ssize(near_); ++k) near_[k] = near_[k - 1] / (k * (k + order_));
    for (int k = 1; k < std::ssize(far_); ++k) {
      far_[k] = far_[k - 1] * ((2 * k - 1) * (2 * k - 1) - 4.0 * order * order) / (8 * k);
    }
  }

  HWY_NOINLINE V plain(V x) const {
    V value = polynomial(near_, 0.25 * x * x);
    for (int k = 0; k < order_; ++k) value *= 0.5 * x;
    return where(abs(x) <= kReach, value, kBeyond);
  }

  /// Times exp(-|x|).
  HWY_NOINLINE V scaled(V x) const {
    const V size = abs(x), far = polynomial(far_, 1 / size) / sqrt(2 * std::numbers::pi * size);
    return where(size <= kReach, plain(x) * exp(-size),
                 order_ % 2 == 0 ? far : where(x < 0, -far, far));
  }

 private:
  static constexpr double kReach = 25;

  int order_;
  double near_[42] = {1}, far_[24] = {1};
};

void evaluate(Special function, int order, bool in_full, double* results, const double* arguments,
              int64_t count) {
  const auto map = [&](const auto& formula) HWY_ATTR {
    for (int64_t i = 0; i < count; i += V::kLanes) {
      formula(V::load(arguments + i, count - i, 1)).store(results + i, count - i);
    }
  };
  switch (function) {
    case Special::kErfc:
      return map([](V x) HWY_ATTR { return complement(x); });
    case Special::kScaledErfc:
      return map([](V x) HWY_ATTR { return scaled_complement(x); });
    case Special::kLogNormalCdf:
      return map([](V x) HWY_ATTR { return log_normal_cdf(x); });
    case Special::kErfInverse:
      return map([](V y) HWY_ATTR { return erf_inverse(y, (1 - y) * (1 + y)); });
    case Special::kNormalQuantile:
      return map([](V p) HWY_ATTR {
        return erf_inverse(2 * p - 1, 4 * p * (1 - p)) * std::numbers::sqrt2;
      });
    case Special::kLogGamma:
      return map([=](V x) HWY_ATTR { return log_gamma(x, in_full); });
    case Special::kPolygamma:
      if (order == 0) return map([](V x) HWY_ATTR { return log_gamma_slope<1>(x); });
      if (order == 1) return map([](V x) HWY_ATTR { return log_gamma_slope<2>(x); });
      break;
    case Special::kBesselI:
      return map([bessel = BesselI(order)](V x) HWY_ATTR { return bessel.plain(x); });
    case Special::kScaledBesselI:
      return map([bessel = BesselI(order)](V x) HWY_ATTR { return bessel.scaled(x); });
    case Special::kSineOverX:
      if (order == 0) return map([](V x) HWY_ATTR { return sin(x) / x; });
      break;
    default:
      break;
  }
  std::fill_n(results, count, kBeyond);
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(evaluate);

void evaluate_in_vectors(Special function, int order, bool in_full, double* results,
                         const double* arguments, int64_t count) {
  HWY_DYNAMIC_DISPATCH(evaluate)(function, order, in_full, results, arguments, count);
}

}  // namespace at::cpu
#endif
