// Runs 3000 programs, or as many as the environment's TAPER_PROGRAMS says.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <string>

#include "taper/tests/programs/program.h"

namespace programs {
namespace {

using torch::autograd::grad;
using Mode = Program::Mode;

constexpr double kStep = 1e-6;

// The derivatives of one program along one direction for each input.
class Probe {
 public:
  explicit Probe(uint64_t seed)
      : program_(seed), inputs_(program_.leaves()), directions_(samples::seeds_for(inputs_)) {
    reference_loss(0, 0);
  }

  void check() {
    const Tensors gradients = gradients_at(0);
    double slope = 0;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const double expected = (reference_loss(i, kStep) - reference_loss(i, -kStep)) / (2 * kStep);
      expect_close("the gradient", along({gradients[i]}, {directions_[i]}), expected);
      slope += expected;
    }
    if (program_.alters_gradients()) return;
    const auto f = [&](const Tensors& x) { return program_.run(x, Mode::kAsWritten); };
    expect_close("the tangent", torch::autograd::jvp(f, inputs_, directions_).second, slope);
    if (program_.mixes_dtypes()) return;

    const double curvature =
        (along(gradients_at(kStep), directions_) - along(gradients_at(-kStep), directions_))
            .item<double>() /
        (2 * kStep);
    const Tensors products = torch::autograd::hvp(f, inputs_, directions_).second;
    expect_close("the second derivative", along(products, directions_), curvature);
    const auto tangent = [&](const Tensors& x) {
      return torch::autograd::jvp(f, x, directions_).second;
    };
    expect_close("the second tangent", torch::autograd::jvp(tangent, inputs_, directions_).second,
                 curvature);
  }

 private:
  static Tensor along(const Tensors& gradients, const Tensors& directions) {
    Tensor sum = torch::zeros({}, torch::kDouble);
    for (size_t i = 0; i < gradients.size(); ++i) sum += (gradients[i] * directions[i]).sum();
    return sum;
  }

  double reference_loss(size_t moved, double step) {
    const torch::NoGradGuard no_grad;
    Tensors x;
    for (const Tensor& input : inputs_) x.push_back(input.to(torch::kDouble, false, true));
    x[moved].add_(directions_[moved], step);
    return program_.run(x, Mode::kReference).item<double>();
  }

  Tensors gradients_at(double step) {
    Tensors x = program_.leaves();
    for (size_t i = 0; i < x.size(); ++i) x[i].data().add_(directions_[i], step);
    return grad({program_.run(x, Mode::kAsWritten)}, x);
  }

  void expect_close(const char* what, const Tensor& got, double expected) const {
    const double tolerance = program_.mixes_dtypes() ? 2e-4 : 1e-6;
    EXPECT_NEAR(got.item<double>(), expected, tolerance * (1 + std::abs(expected))) << what;
  }

  Program program_;
  Tensors inputs_, directions_;
};

TEST(RandomPrograms, DerivativesMatchFiniteDifferences) {
  const char* wanted = std::getenv("TAPER_PROGRAMS");
  const int count = wanted ? std::stoi(wanted) : 3000;
  int refused = 0;
  for (int seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(c10::str("seed ", seed));
    try {
      Probe(seed).check();
    } catch (const c10::Error& error) {
      // tests/libtorch/compare checks that LibTorch refuses these too.
      EXPECT_NE(error.msg().find("modified by an inplace"), std::string::npos) << error.msg();
      ++refused;
    }
  }
  std::cout << refused << " of " << count << " programs overwrote a saved tensor\n";
  EXPECT_LT(refused, count / 5);
}

}  // namespace
}  // namespace programs
