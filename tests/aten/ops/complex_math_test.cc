// The elementary functions against the C++ library's, computed in long double.

#include <complex>
#include <limits>
#include <numbers>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using Exact = std::complex<long double>;

struct Function {
  const char* name;
  Tensor (*op)(const Tensor&);
  Exact (*exact)(const Exact&);
};

#define STANDARD(name)                                              \
  Function {                                                        \
    #name, torch::name, [](const Exact& z) { return std::name(z); } \
  }

// These have the branch cuts and the signed zeros of the C standard.
const Function kStandard[] = {
    STANDARD(sqrt), STANDARD(exp),   STANDARD(log),   STANDARD(log10),
    STANDARD(sin),  STANDARD(cos),   STANDARD(tan),   STANDARD(sinh),
    STANDARD(cosh), STANDARD(tanh),  STANDARD(asin),  STANDARD(acos),
    STANDARD(atan), STANDARD(asinh), STANDARD(acosh), STANDARD(atanh),
};

const Function kOthers[] = {
    {"abs", torch::abs, [](const Exact& z) { return Exact(std::abs(z)); }},
    {"angle", torch::angle, [](const Exact& z) { return Exact(std::arg(z)); }},
    {"sgn", torch::sgn, [](const Exact& z) { return z == 0.0L ? z : z / std::abs(z); }},
    {"reciprocal", torch::reciprocal, [](const Exact& z) { return 1.0L / z; }},
    {"rsqrt", torch::rsqrt, [](const Exact& z) { return 1.0L / std::sqrt(z); }},
    {"log2", torch::log2,
     [](const Exact& z) { return std::log(z) / std::numbers::ln2_v<long double>; }},
    {"expm1", torch::expm1,
     [](const Exact& z) { return 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L); }},
    {"log1p", torch::log1p,
     [](const Exact& z) {
       return std::abs(z) < 0.25 ? 2.0L * std::atanh(z / (2.0L + z)) : std::log(1.0L + z);
     }},
};

// Both signs of every size at which some formula cancels, overflows or changes its branch.
template <class T>
std::vector<T> coordinates() {
  using Limits = std::numeric_limits<T>;
  const T epsilon = Limits::epsilon(), tiny = Limits::min(), huge = Limits::max();
  std::vector<T> values;
  for (const T size : {T(0),
                       3 * tiny,
                       std::sqrt(tiny) / 8,
                       epsilon,
                       T(1e-3),
                       T(0.3),
                       T(0.5),
                       T(0.8),
                       1 - epsilon,
                       T(1),
                       1 + epsilon,
                       T(1.5),
                       T(2),
                       T(3.1415),
                       T(7),
                       T(25),
                       T(80),
                       T(1e3),
                       1 / epsilon,
                       std::sqrt(huge) * 8,
                       huge / 8}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

// The error is measured against the magnitude of the result, wherever that is in range.
template <class T>
void expect_accurate(const Function& function, const std::vector<T>& axis, bool checks_signs) {
  using Limits = std::numeric_limits<T>;
  std::vector<c10::complex<T>> points;
  for (const T x : axis) {
    for (const T y : axis) points.emplace_back(x, y);
  }
  const Tensor results = function.op(at::tensor(points)).to(torch::kComplexDouble);
  for (size_t i = 0; i < points.size(); ++i) {
    const Exact exact = function.exact(Exact(points[i]));
    if (!(std::abs(exact) <= Limits::max())) continue;
    const Exact got(results.data_ptr<c10::complex<double>>()[i]);
    const long double unit = std::max<long double>(std::abs(exact), Limits::min());
    const bool has_signs = std::signbit(got.real()) == std::signbit(exact.real()) &&
                           std::signbit(got.imag()) == std::signbit(exact.imag());
    ASSERT_TRUE(std::abs(got - exact) <= 4 * Limits::epsilon() * unit &&
                (has_signs || !checks_signs))
        << function.name << points[i] << " is " << got << ", expected " << exact;
  }
}

TEST(ComplexMath, IsAccurateAtEveryScaleAndOnBothSidesOfEachCut) {
  for (const Function& function : kStandard) {
    expect_accurate(function, coordinates<float>(), /*checks_signs=*/true);
    expect_accurate(function, coordinates<double>(), /*checks_signs=*/true);
  }
  for (const Function& function : kOthers) {
    expect_accurate(function, coordinates<float>(), /*checks_signs=*/false);
    expect_accurate(function, coordinates<double>(), /*checks_signs=*/false);
  }
}

// No type holds the angle `y ln(2)` of every `y`, so it is rounded once, as an input would be.
TEST(ComplexMath, PowersOfTwoAreAccurateForTheRoundedAngle) {
  const auto check = []<class T>(const std::vector<T>& axis) {
    const auto exact = [](const Exact& z) {
      const T angle = static_cast<T>(z.imag()) * std::numbers::ln2_v<T>;
      return std::exp2(z.real()) * std::exp(Exact(0, angle));
    };
    expect_accurate({"exp2", torch::exp2, exact}, axis, /*checks_signs=*/false);
  };
  check(coordinates<float>());
  check(coordinates<double>());
}

TEST(ComplexMath, RootAndLogarithmReachTheEndsOfTheRange) {
  for (const Function& function : {STANDARD(sqrt), STANDARD(log)}) {
    expect_accurate<float>(function, {0, 0x1p-149F, -0x3p-149F, -1, 3.4e38F, -3e38F}, true);
    expect_accurate<double>(function, {0, 0x1p-1074, -0x3p-1074, -1, 1.7e308, -1.5e308}, true);
  }
}

c10::complex<double> at_point(Tensor (*op)(const Tensor&), double x, double y) {
  return op(torch::tensor(c10::complex<double>(x, y))).item<c10::complex<double>>();
}

TEST(ComplexMath, InfinitiesGiveTheLimits) {
  using Number = c10::complex<double>;
  constexpr double kPi = std::numbers::pi;
  EXPECT_EQ(at_point(torch::exp, -INFINITY, 1), Number(0, 0));
  EXPECT_EQ(at_point(torch::exp, INFINITY, 0), Number(INFINITY, 0));
  EXPECT_EQ(at_point(torch::log, 0, 0), Number(-INFINITY, 0));
  EXPECT_EQ(at_point(torch::log, -INFINITY, 1), Number(INFINITY, kPi));
  EXPECT_EQ(at_point(torch::sqrt, -INFINITY, 1), Number(0, INFINITY));
  EXPECT_EQ(at_point(torch::sqrt, 1, -INFINITY), Number(INFINITY, -INFINITY));
  EXPECT_EQ(at_point(torch::tanh, -INFINITY, 1), Number(-1, 0));
  EXPECT_EQ(at_point(torch::atanh, INFINITY, 1), Number(0, kPi / 2));
  EXPECT_EQ(at_point(torch::atanh, 1, 0), Number(INFINITY, 0));
  EXPECT_EQ(at_point(torch::sigmoid, -1000, 1), Number(0, 0));
  EXPECT_EQ(at_point(torch::sigmoid, 1000, 1), Number(1, 0));
  EXPECT_EQ(at_point(torch::abs, NAN, -INFINITY), Number(INFINITY, 0));
}

TEST(ComplexMath, PowersOfZeroAndSmallWholePowersAreExact) {
  using namespace c10::complex_literals;
  const Tensor z = torch::tensor({0_id, 1 + 2_id, -4 + 0_id});
  EXPECT_TRUE(z.pow(0).equal(torch::ones_like(z)));
  EXPECT_TRUE(z.pow(2).equal(torch::tensor({0_id, -3 + 4_id, 16 + 0_id})));
  EXPECT_TRUE(z.pow(3).equal(torch::tensor({0_id, -11 - 2_id, -64 + 0_id})));
  EXPECT_EQ(z.pow(0.5)[2].item<c10::complex<double>>(), 2_id);
  EXPECT_EQ(z.pow(2 + 1_id)[0].item<c10::complex<double>>(), 0_id);
}

TEST(RealMath, HyperbolicAndInverseFunctionsAreAccurateAtEveryScale) {
  const auto check = [](const auto& axis) {
    using Limits = std::numeric_limits<std::decay_t<decltype(axis[0])>>;
    for (const Function& function : {STANDARD(sinh), STANDARD(cosh), STANDARD(asin), STANDARD(acos),
                                     STANDARD(asinh), STANDARD(acosh), STANDARD(atanh)}) {
      const Doubles results = elements(function.op(at::tensor(axis)));
      for (size_t i = 0; i < axis.size(); ++i) {
        SCOPED_TRACE(c10::str(function.name, " of ", axis[i]));
        const Exact exact = function.exact(axis[i]);
        if (std::abs(exact.imag()) > 0) {
          EXPECT_TRUE(std::isnan(results[i]));
        } else if (std::abs(exact.real()) > Limits::max()) {
          EXPECT_EQ(results[i], exact.real() * INFINITY);
        } else {
          EXPECT_LE(std::abs(results[i] - exact.real()), 3 * Limits::epsilon() * std::abs(exact));
        }
      }
    }
  };
  check(coordinates<float>());
  check(coordinates<double>());
  // The exponential overflows here, and half of it does not.
  EXPECT_NEAR(doubles({710}).cosh().item<double>() / 1.1169973830808557e308, 1, 1e-15);
}

TEST(RealMath, HypotNeitherOverflowsNorVanishes) {
  const Tensor unit = doubles({0x1p-1070, 1, 0x1p1020, 0});
  EXPECT_EQ(elements((3 * unit).hypot(-4 * unit)), elements(5 * unit));
}

}  // namespace
