// The constants behind vec_math.h. Each polynomial is a near-minimax fit, lowest power first, whose
// error is well below the rounding error of evaluating it.
#pragma once

#include <cstdint>

namespace at::cpu {

/// The layout of a floating-point type, and the series that reach its precision.
template <class T>
struct Series;

template <>
struct Series<float> {
  using Bits = uint32_t;
  static constexpr int kFractionBits = 23;
  static constexpr int kExponentBias = 127;
  /// Adding this rounds to an integer, which is left in the low bits of the sum.
  static constexpr float kRounder = 0x1.8p23f;

  /// ln 2 as a sum. The first part is short, so that its product with an exponent is exact.
  static constexpr float kLn2[] = {0x1.62ep-1f, 0x1.0bfbe8p-15f};
  /// Far enough out that exp is 0 or infinite, and near enough for two factors to scale it.
  static constexpr float kExpLimit = 150;
  /// The first integer whose exp is infinite.
  static constexpr float kExpOverflow = 89;
  /// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
  static constexpr float kExp[] = {0.5f, 0.16666542f, 0.041666448f, 0.008366729f, 0.0013936573f};
  /// (2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 3 - sqrt(8).
  static constexpr float kLog[] = {0.66666776f, 0.39977556f, 0.29872027f};

  /// pi / 2 as a sum, precise enough to reduce any angle up to kAngleLimit.
  static constexpr float kHalfPi[] = {0x1.921fb6p0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};
  static constexpr float kAngleLimit = 1e5f;
  /// (sin(r) - r) / r^3 in r^2, for |r| <= pi / 4.
  static constexpr float kSin[] = {-0.16666654f, 0.008332098f, -0.00019506023f};
  /// (cos(r) - 1) / r^2 in r^2, for |r| <= pi / 4.
  static constexpr float kCos[] = {-0.5f, 0.041666646f, -0.0013887291f, 2.4428646e-05f};

  /// pi / 4 as a sum. The first part is short, so that its multiples up to pi are exact.
  static constexpr float kQuarterPi[] = {0x1.921fbp-1f, 0x1.5110b4p-23f};
  /// (atan(t) - t) / t^3 in t^2, for |t| <= 1 / 2.
  static constexpr float kAtan[] = {-0.333333329f, 0.199998752f,   -0.142798011f,
                                    0.110068807f,  -0.0823550576f, 0.0422568596f};

  /// Where erf rounds to 1.
  static constexpr float kErfLimit = 4;
  /// erf(x) / x - 1 in x^2, for |x| <= 1.
  static constexpr float kErf[] = {0.12837917f,   -0.3761263f,    0.11283619f,   -0.026855174f,
                                   0.0051908446f, -0.0008031836f, 7.9241305e-05f};
  /// log(erfc(1 + t)) up to that limit, fitted for the error of erf.
  static constexpr float kLogErfc[] = {-1.8496056f,  -2.6389647f,    -0.8431419f,   -0.04140632f,
                                       0.009727248f, -0.0017021763f, 0.00015224722f};
};

template <>
struct Series<double> {
  using Bits = uint64_t;
  static constexpr int kFractionBits = 52;
  static constexpr int kExponentBias = 1023;
  static constexpr double kRounder = 0x1.8p52;

  static constexpr double kLn2[] = {0x1.62e42fefap-1, 0x1.cf79abc9e3b3ap-40};
  static constexpr double kExpLimit = 1000;
  static constexpr double kExpOverflow = 710;
  static constexpr double kExp[] = {0.5,
                                    0.16666666666666677,
                                    0.041666666666666685,
                                    0.008333333333321381,
                                    0.0013888888888872895,
                                    0.00019841269886838284,
                                    2.4801587350619234e-05,
                                    2.755724342177568e-06,
                                    2.7557250180171657e-07,
                                    2.5109333712092314e-08,
                                    2.092237823837567e-09};
  static constexpr double kLog[] = {0.6666666666666735,  0.3999999999940868, 0.2857142874394034,
                                    0.22222198394474896, 0.1818357451826193, 0.15313768508575104,
                                    0.14798970582809892};

  static constexpr double kHalfPi[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                       -0x1.f1976b7ed8fbcp-110};
  static constexpr double kAngleLimit = 1e9;
  static constexpr double kSin[] = {-0.16666666666666632,    0.00833333333332249,
                                    -0.000198412698298569,   2.7557313706331167e-06,
                                    -2.5050760081682517e-08, 1.589689701391192e-10};
  static constexpr double kCos[] = {-0.5,
                                    0.041666666666666595,
                                    -0.0013888888888873457,
                                    2.4801587289115223e-05,
                                    -2.7557314256944007e-07,
                                    2.0875711426182195e-09,
                                    -1.1359080827387426e-11};

  static constexpr double kQuarterPi[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
  static constexpr double kAtan[] = {
      -0.3333333333333333,  0.19999999999999488, -0.14285714285599188, 0.11111111100917376,
      -0.09090908620322523, 0.07692294712540285, -0.06666435677235948, 0.05879578429582425,
      -0.05240099507994713, 0.04628024868570153, -0.03806653672057366, 0.025006503566489507,
      -0.009215792047089858};

  static constexpr double kErfLimit = 6;
  static constexpr double kErf[] = {
      0.1283791670955126,      -0.3761263890318375,     0.11283791670954879,
      -0.026866170645076792,   0.0052239776248180145,   -0.000854832698083379,
      0.0001205533111164271,   -1.4925595266831182e-05, 1.6461000484121368e-06,
      -1.6350312701054695e-07, 1.4659775274047436e-08,  -1.1372848856791674e-09,
      5.957176147748911e-11};
  static constexpr double kLogErfc[] = {
      -1.8496055099332485,    -2.638967514234739,      -0.8431072563613979,
      -0.041561097983899724,  0.010033824742334387,    -0.001977898481878764,
      0.0002373054477663589,  2.632624235399927e-05,   -2.725614199692073e-05,
      9.749819713046594e-06,  -2.2102372934308803e-06, 2.619286882398311e-07,
      2.7681413293558264e-08, -2.1834081375268757e-08, 5.449599455140229e-09,
      -7.812524548521821e-10, 6.356601009206598e-11,   -2.2811664615746442e-12};
};

}  // namespace at::cpu
