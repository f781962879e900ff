#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "taper/aten/cpu/special/vectors.h"
#include "taper/tests/aten/cpu/instruction_sets.h"

namespace at::cpu {
namespace {

/// Both signs of sizes from the tiny to the huge, with many near 1, and the special values.
std::vector<double> arguments() {
  std::vector<double> xs = {NAN};
  for (const double sign : {1, -1}) {
    for (double size : {0.0, 1.0, 2.0, HUGE_VAL}) xs.push_back(sign * size);
    for (int power = -1074; power < 1024; power += 7) xs.push_back(std::ldexp(sign, power));
    for (int step = 1; step < 1000; ++step) {
      xs.push_back(sign * step / 1000);
      xs.push_back(sign * step / 31);
    }
  }
  return xs;
}

struct Row {
  Special function;
  int order;
  double least_scale = 0;  // Near a root, the error is measured against this.
};

// The scalar functions reach the same values by other means.
TEST(SpecialVectors, AgreeWithTheScalarFunctionsWhereverTheyAnswer) {
  using enum Special;
  const std::vector<double> xs = arguments();
  std::vector<double> ys(xs.size());
  for_each_instruction_set([&] {
    for (const auto [function, order, least_scale] : {Row{kErfc, 0},
                                                      {kScaledErfc, 0},
                                                      {kLogNormalCdf, 0},
                                                      {kErfInverse, 0},
                                                      {kNormalQuantile, 0},
                                                      {kLogGamma, 0},
                                                      {kPolygamma, 0, 1},
                                                      {kPolygamma, 1},
                                                      {kBesselI, 0},
                                                      {kBesselI, -3},
                                                      {kScaledBesselI, 1},
                                                      {kSineOverX, 0}}) {
      for (const bool in_full : {false, true}) {
        evaluate_in_vectors(function, order, in_full, ys.data(), xs.data(), std::ssize(xs));
        int answers = 0;
        for (size_t i = 0; i < xs.size(); ++i) {
          if (std::isnan(ys[i])) continue;
          ++answers;
          const double expected = scalar_math::value_of(function, xs[i], 0, order);
          const double scale = std::max({std::abs(expected), least_scale, 1e-300});
          if (ys[i] == expected) continue;
          ASSERT_LE(std::abs(ys[i] - expected) / scale, in_full ? 1e-14 : 1e-8)
              << "function " << static_cast<int>(function) << " of " << xs[i];
        }
        EXPECT_GT(answers, 500);
      }
    }
  });
}

}  // namespace
}  // namespace at::cpu
