#include <gtest/gtest.h>
#include <torch/torch.h>

#include <cmath>
#include <sstream>
#include <vector>

#include "taper/aten/ops/optimizer/ops.gen.h"
#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace torch::optim;
using torch::kCPU, torch::Tensor;
using torch::amp::GradScaler, torch::amp::GradScalerOptions;

Tensor parameter(int64_t size = 3) { return torch::ones(size).requires_grad_(); }

GradScaler scaler_from(double scale, int64_t interval = 2000) {
  return GradScaler(kCPU, GradScalerOptions().init_scale(scale).growth_interval(interval));
}

// One iteration in which every element has the gradient `slope`.
void iterate(GradScaler& scaler, Optimizer& optimizer, double slope) {
  optimizer.zero_grad();
  scaler.scale(optimizer.parameters()[0].sum() * slope).backward();
  scaler.step(optimizer);
  scaler.update();
}

bool is_all(const Tensor& tensor, double value) { return (tensor == value).all().item<bool>(); }

TEST(GradScaler, KeepsAGradientThatHalfWouldLose) {
  for (const bool enabled : {false, true}) {
    const Tensor weight = torch::zeros({1, 1}).requires_grad_();
    SGD optimizer({weight}, 1);
    GradScaler scaler(kCPU, GradScalerOptions().enabled(enabled));
    const torch::autocast::Guard mixed(kCPU, torch::kHalf);
    scaler.scale(weight.mm(torch::ones({1, 1})).to(torch::kFloat).sum() * 0x1p-30).backward();
    scaler.step(optimizer);
    scaler.update();
    EXPECT_EQ(weight.item<double>(), enabled ? -0x1p-30 : 0);
    EXPECT_EQ(scaler.get_scale(), enabled ? 65536 : 1);
  }
}

TEST(GradScaler, ShrinksAfterAnOverflowAndGrowsAfterAnInterval) {
  SGD optimizer({parameter()}, 1);
  GradScaler scaler = scaler_from(8, 2);
  std::vector<double> scales;
  for (const double slope : {1.f, 1.f, 1.f, INFINITY, 1.f, NAN, 1.f, 1.f}) {
    iterate(scaler, optimizer, slope);
    scales.push_back(scaler.get_scale());
  }
  EXPECT_EQ(scales, (std::vector<double>{8, 16, 16, 8, 8, 4, 4, 8}));
  EXPECT_TRUE(is_all(optimizer.parameters()[0], 1 - 6));
  scaler.update(32);
  EXPECT_EQ(scaler.get_scale(), 32);
  scaler.update(torch::tensor({64.0}));
  EXPECT_EQ(scaler.scale({torch::ones(1), torch::full({1}, 2.0)})[1].item<float>(), 128);
}

TEST(GradScaler, ASkippedStepNeitherCreatesStateNorCounts) {
  Adam optimizer({parameter()}, 0.1), reference({parameter()}, 0.1);
  GradScaler scaler(kCPU), plain(kCPU, GradScalerOptions().enabled(false));
  iterate(scaler, optimizer, INFINITY);
  EXPECT_TRUE(optimizer.state().empty());
  for (const double slope : {1.0, -3.0}) {
    iterate(scaler, optimizer, slope);
    iterate(scaler, optimizer, NAN);
    iterate(plain, reference, slope);
  }
  EXPECT_TRUE(optimizer.parameters()[0].equal(reference.parameters()[0]));
  EXPECT_EQ(dynamic_cast<AdamParamState&>(*optimizer.state().begin()->second).step(), 2);
}

TEST(GradScaler, EachOptimizerSkipsForItselfAndTheScaleShrinksOnce) {
  const Tensor a = parameter(), b = parameter(), c = parameter();
  SGD first({a}, 1), second({b}, 1), third({c}, 1);
  GradScaler scaler = scaler_from(8);
  scaler.scale((a * INFINITY + b * 2 + c * NAN).sum()).backward();
  for (SGD* optimizer : {&first, &second, &third}) scaler.step(*optimizer);
  scaler.update();
  EXPECT_TRUE(is_all(a, 1) && is_all(b, -1) && is_all(c, 1));
  EXPECT_EQ(scaler.get_scale(), 4);
}

TEST(GradScaler, ClipsTheTrueGradientsAfterUnscaling) {
  const Tensor x = parameter(4);
  SGD optimizer({x}, 1);
  GradScaler scaler(kCPU);
  for (int part = 0; part < 2; ++part) scaler.scale(x.sum()).backward();
  scaler.unscale_(optimizer);
  EXPECT_EQ(torch::nn::utils::clip_grad_norm_(x, 1), 4);
  scaler.step(optimizer);
  EXPECT_TRUE(x.allclose(torch::full({4}, 0.5)));
}

TEST(GradScaler, UnscalesSparseComplexAndSharedGradients) {
  const Tensor table = torch::zeros({3, 1}).requires_grad_(), a = parameter(), b = parameter();
  const Tensor z = torch::zeros(1, torch::kComplexFloat).requires_grad_();
  SGD optimizer({table, z, a, b}, 1);
  GradScaler scaler(kCPU);
  for (const double slope : {1.f, INFINITY}) {
    optimizer.zero_grad();
    const Tensor rows = torch::embedding(table, torch::tensor({2, 0, 2}), -1, false, true);
    scaler.scale(rows.sum() * slope + torch::imag(z).sum() + a.sum()).backward();
    ASSERT_TRUE(table.grad().is_sparse());
    b.mutable_grad() = a.grad();
    scaler.step(optimizer);
    scaler.update();
    EXPECT_TRUE(table.flatten().equal(torch::tensor({-1.0, 0.0, -2.0})));
    EXPECT_TRUE(is_all(torch::imag(z), -1) && is_all(a, 0) && is_all(b, 0));
  }
}

TEST(GradScaler, AVanishedScaleSpoilsNoParameter) {
  SGD optimizer({parameter()}, 1);
  GradScaler scaler = scaler_from(0x1p-126);
  for (int i = 0; i < 3; ++i) iterate(scaler, optimizer, NAN);
  iterate(scaler, optimizer, 0);
  EXPECT_TRUE(is_all(optimizer.parameters()[0], 1));
}

TEST(GradScaler, ResumesFromACheckpointWithinAnInterval) {
  SGD optimizer({parameter()}, 1);
  GradScaler scaler = scaler_from(8, 3), resumed(kCPU);
  GradScaler disabled(kCPU, GradScalerOptions().enabled(false));
  for (const double slope : {NAN, 1.f, 1.f}) iterate(scaler, optimizer, slope);
  std::stringstream file;
  torch::save(torch::serialize::Checkpoint().add("on", scaler).add("off", disabled), file);
  torch::load(torch::serialize::Checkpoint().add("on", resumed).add("off", disabled), file);
  EXPECT_EQ(resumed.get_scale(), 4);
  iterate(resumed, optimizer, 1);
  EXPECT_EQ(resumed.get_scale(), 8);

  std::stringstream again(file.str());
  EXPECT_ERROR(
      torch::load(torch::serialize::Checkpoint().add("on", resumed).add("off", scaler), again),
      "state dict is empty");
  EXPECT_EQ(resumed.get_scale(), 8);
}

TEST(GradScaler, RefusesCallsOutOfOrder) {
  const Tensor x = parameter();
  SGD optimizer({x}, 1), idle({parameter()}, 1);
  GradScaler scaler(kCPU);
  EXPECT_ERROR(scaler.step(optimizer), "before any scale()");
  scaler.scale(x.sum()).backward();
  EXPECT_ERROR(scaler.update(), "No inf checks were recorded prior to update");
  EXPECT_ERROR(scaler.step(idle), "No inf checks were recorded for this optimizer");
  scaler.unscale_(optimizer);
  EXPECT_ERROR(scaler.unscale_(optimizer), "unscale_() has already been called");
  scaler.step(optimizer);
  EXPECT_ERROR(scaler.unscale_(optimizer), "after step()");
  EXPECT_ERROR(scaler.step(optimizer), "step() has already been called");
  EXPECT_TRUE(is_all(x, 0));
}

TEST(GradScaler, RefusesBadSettingsAndHalfGradientsAndChangesNothing) {
  EXPECT_ERROR(scaler_from(0), "positive float");
  EXPECT_ERROR(scaler_from(1, 0), "growth interval");
  GradScaler scaler = scaler_from(4);
  EXPECT_ERROR(scaler.set_growth_factor(1), "growth factor must be > 1.0");
  EXPECT_ERROR(scaler.set_backoff_factor(1), "backoff factor must be < 1.0");
  EXPECT_EQ(scaler.get_growth_factor() * scaler.get_backoff_factor(), 1);
  const Tensor x = parameter(), narrow = torch::ones(1, torch::kHalf).requires_grad_();
  SGD optimizer({x, narrow}, 1);
  scaler.scale(x.sum() + narrow.sum()).backward();
  EXPECT_ERROR(scaler.step(optimizer), "Attempting to unscale FP16 gradients");
  EXPECT_TRUE(is_all(x.grad(), 4));
}

TEST(Unscale, FindsAnyOneElementInAnyLayoutAndDtype) {
  for (const auto dtype : {torch::kFloat, torch::kDouble, torch::kBFloat16}) {
    for (const int64_t place : {-1, 0, 70000, 140002}) {
      const Tensor whole = torch::full({140003, 2}, 4, dtype), found = torch::zeros(1);
      const Tensor dense = whole.select(1, 0).clone(), strided = whole.select(1, 0);
      if (place >= 0) (place == 0 ? strided : dense)[place] = place % 4 == 0 ? -INFINITY : NAN;
      torch::_amp_foreach_non_finite_check_and_unscale_({dense, strided}, found,
                                                        torch::tensor(0.25));
      EXPECT_EQ(found.item<float>(), place >= 0);
      EXPECT_EQ((dense == 1).sum().item<int>() + (whole == 1).sum().item<int>(),
                2 * 140003 - (place >= 0));
    }
  }
}

TEST(ConditionalUpdates, AreThePlainOnesOrNothing) {
  namespace ops = at::internal;
  const Tensor slope = torch::tensor({1.0, -2.0}), two = torch::tensor(2, torch::kDouble);
  for (const float skips : {0.f, 1.f}) {
    const Tensor skip = torch::tensor(skips);
    const Tensor actual = torch::ones({3, 2}), expected = actual.clone();
    const std::vector<Tensor> a = actual.unbind(), e = expected.unbind();
    ops::sgd_update_unless(a[0], slope, a[1], 0.1, 0.9, 0.2, 0.3, false, skip);
    ops::adam_update_unless(a[0], slope, a[1], a[2], {}, 0.1, 0.8, 0.9, 5, 0.01, 0.2, true, skip,
                            two);
    ops::rmsprop_update_unless(a[0], slope, a[2], {}, a[1], 0.1, 0.9, 0.01, 0.2, 0.5, skip);
    if (skips == 0) {
      ops::sgd_update(e[0], slope, e[1], 0.1, 0.9, 0.2, 0.3, false);
      ops::adam_update(e[0], slope, e[1], e[2], {}, 0.1, 0.8, 0.9, 3, 0.01, 0.2, true);
      ops::rmsprop_update(e[0], slope, e[2], {}, e[1], 0.1, 0.9, 0.01, 0.2, 0.5);
    }
    EXPECT_TRUE(actual.equal(expected));
  }
}

}  // namespace
