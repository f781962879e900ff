// tests/libtorch compares the dtype of every op's results under autocast with LibTorch's.
#include <thread>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using at::autocast::Guard;
using torch::kBFloat16, torch::kCPU, torch::kFloat;

Tensor square() { return torch::ones({2, 2}); }

TEST(Autocast, LowersProductsAndWidensLosses) {
  const Guard guard(kCPU);
  // BFloat16 has 8 bits, so each 257 counts as 256.
  const Tensor product = torch::mm(square() * 257, square());
  EXPECT_EQ(product.scalar_type(), kBFloat16);
  EXPECT_EQ(elements(product), Doubles(4, 512));
  EXPECT_EQ(torch::mse_loss(product, square()).item<float>(), 511 * 511);
  EXPECT_EQ(product.relu().scalar_type(), kBFloat16);
}

TEST(Autocast, RecurrencesAndContractionsTakeMixedInputs) {
  const Guard guard(kCPU);
  const Tensor narrow = square().to(kBFloat16);
  EXPECT_EQ(torch::nn::GRUCell(2, 2)(narrow).scalar_type(), kFloat);
  EXPECT_EQ(std::get<0>(torch::nn::LSTM(2, 2)(narrow.unsqueeze(0))).scalar_type(), kFloat);
  EXPECT_EQ(torch::einsum("ij,jk", {narrow, square()}).scalar_type(), kBFloat16);
  EXPECT_EQ(square().to_sparse().mm(narrow).scalar_type(), kFloat);
}

TEST(Autocast, LeavesDoublesIntegersAndWritesAlone) {
  const Guard guard(kCPU);
  for (const auto dtype : {torch::kDouble, torch::kLong}) {
    EXPECT_EQ(square().to(dtype).mm(square().to(dtype)).scalar_type(), dtype);
  }
  Tensor out = square();
  EXPECT_EQ(elements(torch::mm_out(out, square() * 257, square())), Doubles(4, 514));
}

TEST(Autocast, DoesNotReachTheProductsWithinAnOp) {
  torch::manual_seed(0);
  const Tensor x = torch::randn({6, 6}), z = torch::randn({6, 6}, torch::kComplexFloat);
  const Tensor exponential = x.matrix_exp(), product = z.mm(z), sparse = x.to_sparse().mm(x);
  const Guard guard(kCPU);
  EXPECT_TRUE(x.matrix_exp().equal(exponential));
  EXPECT_TRUE(z.mm(z).equal(product));
  EXPECT_TRUE(x.to_sparse().mm(x).equal(sparse));
}

TEST(Autocast, GuardsNestAndBelongToTheirThread) {
  const auto dtype = [] { return square().mm(square()).scalar_type(); };
  {
    const Guard half(kCPU, torch::kHalf);
    EXPECT_EQ(dtype(), torch::kHalf);
    std::thread([&] { EXPECT_EQ(dtype(), kFloat); }).join();
    {
      const Guard off(kCPU, std::nullopt, /*enabled=*/false), elsewhere(torch::kCUDA);
      EXPECT_EQ(dtype(), kFloat);
    }
    EXPECT_THROW(square().mm(torch::ones({3, 3})), c10::Error);
    EXPECT_EQ(dtype(), torch::kHalf);
  }
  EXPECT_ERROR(Guard(kCPU, torch::kLong), "must be Half, BFloat16 or Float");
  EXPECT_EQ(dtype(), kFloat);
  EXPECT_EQ(at::autocast::get_autocast_dtype(kCPU), kBFloat16);
}

TEST(Autocast, WeightIsNeverStaleAndAlwaysGetsItsGradient) {
  const Tensor weight = square().requires_grad_();
  const Guard guard(kCPU);
  {
    const torch::NoGradGuard no_grad;
    weight.mm(weight);
    weight.mul_(3);
  }
  const Tensor product = weight.mm(square());
  EXPECT_EQ(elements(product), Doubles(4, 6));
  product.sum().backward();
  EXPECT_EQ(weight.grad().scalar_type(), kFloat);
  EXPECT_EQ(elements(weight.grad()), Doubles(4, 2));
}

TEST(Autocast, BackwardKeepsThePrecisionOfItsForward) {
  const Tensor x = square().requires_grad_(), loss = x.mm(square() * 257).sum();
  const Guard guard(kCPU);
  loss.backward();
  EXPECT_EQ(elements(x.grad()), Doubles(4, 514));
  EXPECT_TRUE(at::autocast::is_autocast_enabled(kCPU));
}

TEST(Autocast, CheckpointRunsAgainWithTheSameCasts) {
  torch::manual_seed(0);
  const Tensor x = torch::randn({4, 4}, torch::requires_grad());
  const auto f = [](const Tensor& input) { return input.mm(input).tanh(); };
  Tensor plain, recomputed;
  {
    const Guard guard(kCPU);
    plain = f(x);
    recomputed = torch::autograd::checkpoint(f, x);
  }
  EXPECT_TRUE(slope_of(recomputed, x, false).equal(slope_of(plain, x, false)));
}

TEST(Autocast, LossCurveStaysWithThatOfFloat) {
  namespace nn = torch::nn;
  const auto curve = [](bool is_mixed) {
    torch::manual_seed(0);
    nn::Sequential net(nn::Conv1d(2, 8, 3), nn::BatchNorm1d(8), nn::ReLU(), nn::Flatten(),
                       nn::Linear(64, 128), nn::LayerNorm(nn::LayerNormOptions({128})), nn::GELU(),
                       nn::Linear(128, 4));
    torch::optim::SGD optimizer(net->parameters(), 0.1);
    const Tensor x = torch::randn({64, 2, 10}), y = torch::randint(4, {64}, torch::kLong);
    Doubles losses;
    for (int step = 0; step < 20; ++step) {
      const Guard guard(kCPU, kBFloat16, is_mixed);
      optimizer.zero_grad();
      const Tensor loss = nn::functional::cross_entropy(net->forward(x), y);
      loss.backward();
      optimizer.step();
      losses.push_back(loss.item<double>());
    }
    return losses;
  };
  const Doubles exact = curve(false), mixed = curve(true);
  EXPECT_LT(exact.back(), exact.front() / 2);
  EXPECT_NE(mixed, exact);
  EXPECT_THAT(mixed, testing::Pointwise(testing::DoubleNear(0.02), exact));
}

}  // namespace
