#include "taper/aten/cpu/simd/targets.h"

// Highway comes after targets.h.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/tests/aten/cpu/vec_math_test.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE Vec<T> call(std::string_view name, Vec<T> x, Vec<T> y) {
  if (name == "exp") return exp(x);
  if (name == "exp2") return exp2(x);
  if (name == "expm1") return expm1(x);
  if (name == "tanh") return tanh(x);
  if (name == "sigmoid") return sigmoid(x);
  if (name == "log") return log(x);
  if (name == "log2") return log2(x);
  if (name == "log1p") return log1p(x);
  if (name == "sin") return sin(x);
  if (name == "cos") return cos(x);
  if (name == "erf") return erf(x);
  if (name == "sqrt") return sqrt(x);
  if (name == "floor") return floor(x);
  if (name == "ceil") return ceil(x);
  if (name == "trunc") return trunc(x);
  if (name == "round") return round(x);
  if (name == "log10") return log10(x);
  if (name == "tan") return tan(x);
  if (name == "atan") return atan(x);
  if (name == "atan2") return atan2(x, y);
  if (name == "fmod") return fmod(x, y);
  if (name == "maximum") return maximum(x, y);
  if (name == "minimum") return minimum(x, y);
  return pow(x, y);
}

template <class T>
void evaluate(std::string_view name, const T* x, const T* y, T* out, int64_t n) {
  for (int64_t i = 0; i < n; i += Vec<T>::kLanes) {
    call(name, Vec<T>::load(x + i, n - i), Vec<T>::load(y + i, n - i)).store(out + i, n - i);
  }
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {
namespace {

using Exact = long double;

struct Function {
  const char* name;
  double max_ulp;
  Exact (*exact)(Exact x, Exact y);
};

const Function kFunctions[] = {
    {"exp", 1.5, [](Exact x, Exact) { return std::exp(x); }},
    {"exp2", 1.5, [](Exact x, Exact) { return std::exp2(x); }},
    {"expm1", 2.5, [](Exact x, Exact) { return std::expm1(x); }},
    {"tanh", 3, [](Exact x, Exact) { return std::tanh(x); }},
    {"sigmoid", 3, [](Exact x, Exact) { return 1 / (1 + std::exp(-x)); }},
    {"log", 1.5, [](Exact x, Exact) { return std::log(x); }},
    {"log2", 2, [](Exact x, Exact) { return std::log2(x); }},
    {"log1p", 2, [](Exact x, Exact) { return std::log1p(x); }},
    {"sin", 2, [](Exact x, Exact) { return std::sin(x); }},
    {"cos", 2, [](Exact x, Exact) { return std::cos(x); }},
    {"erf", 1.5, [](Exact x, Exact) { return std::erf(x); }},
    {"sqrt", 0.501, [](Exact x, Exact) { return std::sqrt(x); }},
    {"floor", 0, [](Exact x, Exact) { return std::floor(x); }},
    {"ceil", 0, [](Exact x, Exact) { return std::ceil(x); }},
    {"trunc", 0, [](Exact x, Exact) { return std::trunc(x); }},
    {"round", 0, [](Exact x, Exact) { return std::rint(x); }},
    {"log10", 2.5, [](Exact x, Exact) { return std::log10(x); }},
    {"tan", 2, [](Exact x, Exact) { return std::tan(x); }},
    {"atan", 2, [](Exact x, Exact) { return std::atan(x); }},
    {"atan2", 2, [](Exact x, Exact y) { return std::atan2(x, y); }},
    {"fmod", 0, [](Exact x, Exact y) { return std::fmod(x, y); }},
    {"pow", 1, [](Exact x, Exact y) { return std::pow(x, y); }},
    {"maximum", 0, [](Exact x, Exact y) { return std::isnan(y) || y > x ? y : x; }},
    {"minimum", 0, [](Exact x, Exact y) { return std::isnan(y) || y < x ? y : x; }},
};

template <class T>
struct Arguments {
  void add(T first, T second) {
    x.push_back(first);
    y.push_back(second);
  }
  std::vector<T> x, y;
};

// Every pair of the values at which some function changes its behaviour.
template <class T>
Arguments<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (T value : {T(0),
                  Limits::denorm_min(),
                  Limits::min() / 3,
                  Limits::min(),
                  Limits::epsilon(),
                  T(0.5),
                  1 - Limits::epsilon() / 2,
                  T(1),
                  T(1.5),
                  T(2),
                  T(2.5),
                  T(3),
                  T(4),
                  T(20),
                  T(88.72),
                  T(88.73),
                  T(103.9),
                  T(709.78),
                  T(709.79),
                  T(745.1),
                  T(1e5),
                  T(1e9),
                  1 / Limits::epsilon() - T(0.5),
                  1 / Limits::epsilon() + 1,
                  T(1e30),
                  Limits::max(),
                  Limits::infinity(),
                  Limits::quiet_NaN()}) {
    values.insert(values.end(), {value, -value});
  }
  Arguments<T> arguments;
  for (T x : values) {
    for (T y : values) arguments.add(x, y);
  }
  return arguments;
}

// Values of every magnitude, dense ranges around zero, and the zeros of sine and cosine.
template <class T>
Arguments<T> sweep() {
  using Bits = typename Series<T>::Bits;
  Arguments<T> arguments;
  uint64_t state = 0;
  for (int i = 0; i < 10007; ++i) {
    state += 0x9e3779b97f4a7c15;  // Steps of the golden ratio cover any interval evenly.
    const T unit = static_cast<T>(static_cast<int64_t>(state) * 0x1p-63);
    const T other = static_cast<T>(i % 97 - 48) / 8;
    const T any = std::bit_cast<T>(static_cast<Bits>(state >> (64 - 8 * sizeof(T))));
    if (!std::isnan(any)) arguments.add(any, other);
    for (T range : {1, 5, 110, 750}) arguments.add(unit * range, other);
    arguments.add(static_cast<T>(std::numbers::pi_v<Exact> / 2 * i * 7), other);
  }
  return arguments;
}

// Infinite when NaN, an infinity or the sign of a zero is wrong.
template <class T>
double ulp_error(T got, Exact exact) {
  using Limits = std::numeric_limits<T>;
  const T nearest = static_cast<T>(exact);
  if (std::isnan(nearest) || std::isnan(got)) {
    return std::isnan(nearest) && std::isnan(got) ? 0 : HUGE_VAL;
  }
  if (std::signbit(nearest) != std::signbit(got)) return HUGE_VAL;
  if (std::isinf(nearest) || exact == 0) return got == nearest ? 0 : HUGE_VAL;
  const int exponent = std::ilogb(std::max(std::abs(nearest), Limits::min()));
  return static_cast<double>(std::abs(got - exact) /
                             std::ldexp(Exact{Limits::epsilon()}, exponent));
}

template <class T>
void expect_accurate(const Function& function, const Arguments<T>& arguments) {
  const auto& [x, y] = arguments;
  std::vector<Exact> exact(x.size());
  for (size_t i = 0; i < x.size(); ++i) exact[i] = function.exact(x[i], y[i]);

  for (int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<T> got(x.size());
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(evaluate<T>)
    (function.name, x.data(), y.data(), got.data(), std::ssize(x));
    hwy::SetSupportedTargetsForTest(0);

    size_t worst = 0;
    double worst_error = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      const double error = ulp_error(got[i], exact[i]);
      if (error > worst_error) {
        worst = i;
        worst_error = error;
      }
    }
    EXPECT_LE(worst_error, function.max_ulp)
        << hwy::TargetName(target) << " gives " << got[worst] << " for " << 8 * sizeof(T) << "-bit "
        << x[worst] << ", " << y[worst];
  }
}

class VecMath : public testing::TestWithParam<Function> {};

TEST_P(VecMath, TreatsSpecialValuesAsTheCLibraryDoes) {
  expect_accurate(GetParam(), special_values<float>());
  expect_accurate(GetParam(), special_values<double>());
}

TEST_P(VecMath, StaysWithinItsUlpBound) {
  expect_accurate(GetParam(), sweep<float>());
  expect_accurate(GetParam(), sweep<double>());
}

INSTANTIATE_TEST_SUITE_P(Each, VecMath, testing::ValuesIn(kFunctions),
                         [](const auto& info) { return std::string(info.param.name); });

}  // namespace
}  // namespace at::cpu
#endif  // HWY_ONCE
