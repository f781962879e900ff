#include <array>
#include <cmath>
#include <random>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::empty, torch::rand, torch::randint, torch::randn;
using torch::kBFloat16, torch::kDouble, torch::kFloat, torch::kHalf;

// Checks the first, middle and last value, and by the next word how far the stream has moved.
void expect_stream(const Tensor& drawn, std::array<double, 3> expected, int64_t next_word) {
  const Doubles values = elements(drawn);
  const std::array actual = {values.front(), values[values.size() / 2], values.back()};
  const double tolerance = drawn.scalar_type() == kDouble ? 1e-14 : 1e-6;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double scale = std::abs(expected[i]) < 100 ? 1 + std::abs(expected[i]) : 0;
    EXPECT_NEAR(actual[i], expected[i], tolerance * scale);
  }
  EXPECT_EQ(randint(1 << 24, {1}).item<int64_t>(), next_word);
}

// The expected values are PyTorch 2.14's, after torch.manual_seed(1).
#define EXPECT_STREAM(draw, first, middle, last, next_word) \
  {                                                         \
    SCOPED_TRACE(#draw);                                    \
    torch::manual_seed(1);                                  \
    expect_stream(draw, {first, middle, last}, next_word);  \
  }

TEST(RandomStream, UniformValuesArePyTorchs) {
  EXPECT_STREAM(rand({2000}, kFloat), 0.7576316, 0.395446301, 0.242073655, 6834237);
  EXPECT_STREAM(rand({2000}, kDouble), 0.06105327471962363, 0.2588183777714804, 0.8994933987383027,
                11850237);
  EXPECT_STREAM(rand({2000}, kHalf), 0.7578125, 0.395507812, 0.24206543, 6834237);
  EXPECT_STREAM(rand({2000}, kBFloat16), 0.7578125, 0.39453125, 0.2421875, 6834237);
  EXPECT_STREAM(empty({9}, kFloat).uniform_(-0.3, 1.7), 1.21526313, -0.241436899, 0.839016974,
                7361472);
  EXPECT_STREAM(empty({9}, kDouble).uniform_(-0.3, 1.7), -0.17789345056075273, 0.8121361122979891,
                0.8595525126829839, 15721650);
  EXPECT_STREAM(empty({9}, kHalf).uniform_(-0.3, 1.7), 1.21484375, -0.241455078, 0.838867188,
                7361472);
  EXPECT_STREAM(empty({4, 6}).t().uniform_(), 0.7576316, 0.734684467, 0.284329653, 5700491);
}

TEST(RandomStream, NormalValuesArePyTorchs) {
  EXPECT_STREAM(randn({15}, kFloat), 0.661352158, 0.381683916, 0.422415316, 13925591);
  EXPECT_STREAM(randn({16}, kFloat), -1.5255959, -0.712144613, 0.467635512, 9604486);
  EXPECT_STREAM(randn({20}, kFloat), -1.5255959, 1.76742733, 1.71630263, 15754743);
  EXPECT_STREAM(randn({1500}, kFloat), -1.5255959, -1.35786152, 1.05407012, 14857956);
  EXPECT_STREAM(randn({15}, kDouble), 0.6613521715704522, 0.38168390241818895, 0.42241532118215536,
                13925591);
  EXPECT_STREAM(randn({16}, kDouble), -0.31128955419003207, -0.1705634409839206, 1.0562236505127134,
                13925591);
  EXPECT_STREAM(randn({20}, kDouble), -0.31128955419003207, 0.5962195917653099, 2.574546178223919,
                12486220);
  EXPECT_STREAM(randn({1500}, kDouble), -0.31128955419003207, -1.3569206512346892,
                0.27639610852938834, 14123190);
  EXPECT_STREAM(randn({3}, kHalf), 0.661132812, 0.266845703, 0.0616760254, 9554767);
  EXPECT_STREAM(randn({20}, kHalf), -1.52539062, -0.663085938, -0.131591797, 13925591);
  EXPECT_STREAM(randn({3}, kBFloat16), 0.66015625, 0.267578125, 0.0617675781, 9554767);
  EXPECT_STREAM(randn({20}, kBFloat16), -1.5234375, -0.6640625, -0.131835938, 13925591);
  EXPECT_STREAM(empty({40}).normal_(3, 2), -0.0511918068, 4.73138475, 1.31507325, 7995823);
  EXPECT_STREAM(empty({40}).slice(0, 0, 40, 2).normal_(3, 2), 4.32270432, 1.21541893, 2.75350451,
                16619661);
  EXPECT_STREAM(torch::cat({randn({1}), rand({1}), randn({1})}), 0.661352158, 0.0292815566,
                0.266924113, 13419401);
}

TEST(RandomStream, IntegersArePyTorchs) {
  EXPECT_STREAM(randint(10, {9}), 5, 3, 9, 7361472);
  EXPECT_STREAM(randint((1 << 28) - 1, {9}), 180483115, 491263, 93440849, 7361472);
  EXPECT_STREAM(randint(1 << 28, {9}), 256344299, 208688064, 260013337, 15721650);
  EXPECT_STREAM(randint(-5, int64_t{1} << 40, {9}), 163161683746, 340304100036, 579510444115,
                15721650);
  EXPECT_STREAM(randint(INT32_MAX, {9}, kFloat), 1094455680, 1312540672, 34433432, 15721650);
  EXPECT_STREAM(randint(-(1 << 25) - 3, 0, {9}, kFloat), -20843644, -33063172, -7222506, 7361472);
  EXPECT_STREAM(empty({9}, torch::kInt).random_(), 1791095845, 491263, 630311759, 7361472);
  EXPECT_STREAM(torch::randperm(1000), 845, 348, 639, 12055986);
  EXPECT_STREAM(torch::multinomial(torch::arange(50.0), 9), 40, 41, 47, 16071589);
  EXPECT_STREAM(torch::multinomial(torch::arange(50.0), 9, true), 12, 37, 38, 15721650);
}

TEST(Generator, IsTheMersenneTwister) {
  torch::CPUGeneratorImpl ours(5489);
  std::mt19937 standard(5489);
  for (int i = 0; i < 700; ++i) ASSERT_EQ(ours.random(), standard());
  std::array<uint32_t, 1500> words;
  ours.fill(words.data(), words.size());
  for (const uint32_t word : words) ASSERT_EQ(word, standard());
}

TEST(Generator, CloneContinuesFromTheSamePointIndependently) {
  const torch::Generator original = at::detail::createCPUGenerator(7);
  randn({1}, original);
  const torch::Generator clone = original.clone();
  EXPECT_EQ(elements(randn({5}, original)), elements(randn({5}, clone)));
  EXPECT_EQ(clone.current_seed(), 7u);
}

TEST(Generator, ReseedingForgetsTheSpareNormalValue) {
  torch::manual_seed(3);
  const Doubles first = elements(randn({1}));
  torch::manual_seed(3);
  EXPECT_EQ(elements(randn({1})), first);
}

TEST(Random, UniformNeverReachesItsUpperBound) {
  for (const auto dtype : {kHalf, kBFloat16})
    EXPECT_LT(rand({100000}, dtype).max().item<double>(), 1);
  EXPECT_LT(empty({1000}).uniform_(1, 1 + 0x1p-22).max().item<double>(), 1 + 0x1p-22);
}

TEST(Random, RefusedCallLeavesTensorAndStreamAlone) {
  torch::manual_seed(1);
  const Tensor x = torch::full({3}, 7.0);
  EXPECT_ERROR(x.uniform_(2, 1), "[from, to) range");
  EXPECT_ERROR(x.uniform_(0, NAN), "out of bounds");
  EXPECT_ERROR(x.uniform_(-3e38, 3e38), "exceeds");
  EXPECT_ERROR(x.normal_(0, -1), "std >= 0.0");
  EXPECT_ERROR(x.exponential_(0), "lambda > 0.0");
  EXPECT_ERROR(x.random_(3, 3), "less than 'to'");
  EXPECT_ERROR(x.bernoulli_(1.5), "in [0, 1]");
  EXPECT_ERROR(x.bernoulli_(doubles({0.5, 0.5, NAN})), "p_in >= 0");
  EXPECT_ERROR(x.expand({2, 3}).uniform_(), "more than one element");
  EXPECT_ERROR(torch::normal(x, -x), "std >= 0.0");
  EXPECT_ERROR(rand({2}, torch::kLong), "not implemented for 'Long'");
  EXPECT_ERROR(randint(300, {2}, torch::kByte), "to - 1 is out of bounds");
  EXPECT_ERROR(torch::randperm(3000, kHalf), "greater than 2049");
  EXPECT_ERROR(torch::randperm(-1), "non-negative");
  EXPECT_ERROR(torch::multinomial(doubles({1, -1}), 1), "element < 0");
  EXPECT_ERROR(torch::multinomial(doubles({1, 1, 0, 0}).view({2, 2}), 2, true),
               "sum of probabilities");
  EXPECT_ERROR(torch::multinomial(x, 4), "without replacement");
  EXPECT_ERROR(torch::dropout(x, 1.5, false), "between 0 and 1");
  EXPECT_EQ(elements(x), Doubles(3, 7));
  EXPECT_FLOAT_EQ(rand({1}).item<float>(), 0.7576316f);
}

TEST(Random, MultinomialFollowsHugeWeightsAndSkipsZeros) {
  torch::manual_seed(0);
  const Tensor draws = torch::multinomial(doubles({0, 0.5e308, 0, 1.5e308, 0}), 20000, true);
  EXPECT_EQ((draws.eq(1) | draws.eq(3)).sum().item<int64_t>(), 20000);
  EXPECT_NEAR(draws.eq(1).sum().item<double>() / 20000, 0.25, 0.015);
}

TEST(Dropout, KeepsItsShareAndScalesIt) {
  torch::manual_seed(0);
  const Tensor x = torch::ones({200000}, kDouble).requires_grad_();
  const Tensor y = torch::dropout(x, 0.2, true);
  EXPECT_TRUE((y.eq(0) | y.eq(1.25)).all().item<bool>());
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.005);
  y.sum().backward();
  EXPECT_TRUE(x.grad().equal(y));
}

TEST(Dropout, MasksAreUncorrelatedAcrossPositionsAndCalls) {
  torch::manual_seed(0);
  constexpr int64_t kCount = 1 << 18;
  const auto signs = [] { return torch::dropout(torch::ones({kCount}), 0.5, true) - 1; };
  const Tensor mask = signs();
  const double five_sigma = 5 / std::sqrt(kCount / 2);
  EXPECT_NEAR((mask * signs()).mean().item<double>(), 0, five_sigma);
  for (int64_t lag = 1; lag < kCount; lag *= 2) {
    const Tensor products = mask.slice(0, lag) * mask.slice(0, 0, -lag);
    EXPECT_NEAR(products.mean().item<double>(), 0, five_sigma) << "lag " << lag;
  }
}

TEST(Dropout, RefusesAnUndefinedTensorInPlace) {
  Tensor undefined;
  EXPECT_ERROR(torch::dropout_(undefined, 0.5, true), "undefined");
  EXPECT_ERROR(torch::feature_dropout_(undefined, 0.5, true), "undefined");
}

TEST(Dropout, ReturnsItsInputWhenNotTraining) {
  Tensor x = leaf({1, 2});
  EXPECT_TRUE(torch::dropout(x, 0.5, false).is_same(x));
  EXPECT_EQ(torch::dropout_(x, 0.5, false)._version(), 0);
}

TEST(Dropout, FeatureDropoutTreatsAChannelAsOne) {
  torch::manual_seed(0);
  const Tensor sums = torch::feature_dropout(torch::ones({8, 16, 3, 3}), 0.5, true).sum({2, 3});
  EXPECT_TRUE((sums.eq(0) | sums.eq(18)).all().item<bool>());
  EXPECT_NEAR(sums.mean().item<double>(), 9, 3);
}

}  // namespace
