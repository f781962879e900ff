#include <cmath>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::MemoryFormat;

TEST(Factories, ResultsAreUnwrittenLeavesThatHonourRequiresGrad) {
  const auto options = torch::requires_grad();
  for (const Tensor& made :
       {torch::ones({2}, options), torch::full({2}, 1.5, options), torch::eye(2, options),
        torch::arange(2.0, options), torch::linspace(0, 1, 2, options), torch::randn({2}, options),
        torch::zeros_like(leaf({1}), options), torch::tensor({1.0, 2.0}, options)}) {
    EXPECT_TRUE(made.requires_grad() && made.is_leaf());
    EXPECT_EQ(made._version(), 0);
  }
  EXPECT_FALSE(torch::ones_like(leaf({1})).requires_grad());
}

TEST(Factories, RefuseWhatTheyCannotMake) {
  EXPECT_ERROR(torch::zeros({3, -2}), "negative");
  EXPECT_ERROR(torch::ones({int64_t{1} << 32, int64_t{1} << 32}), "overflow");
  EXPECT_ERROR(torch::empty_strided({2, 2}, {1}), "empty_strided");
  EXPECT_ERROR(torch::zeros({2}, torch::kSparseBsr), "SparseBsr layout");
  EXPECT_ERROR(torch::zeros({2}, torch::kXLA), "not available");
  EXPECT_ERROR(torch::empty({2}, torch::ScalarType::Undefined), "dtype Undefined");
  EXPECT_ERROR(torch::empty({2}, torch::TensorOptions().pinned_memory(true)), "pinned");
  EXPECT_ERROR(torch::full({2}, 300, torch::kByte), "without overflow");
  EXPECT_ERROR(torch::arange(0, 3, 0), "step must be nonzero");
  EXPECT_ERROR(torch::arange(3, 0), "inconsistent with step sign");
  EXPECT_ERROR(torch::arange(0, INFINITY), "unsupported range");
  EXPECT_ERROR(torch::arange(INT64_MIN, INT64_MAX), "overflow");
  EXPECT_ERROR(torch::linspace(0, 1, -1), "non-negative");
  EXPECT_ERROR(torch::eye(-1), "greater or equal to 0");
}

TEST(Factories, TakeTheOlderSpellingsOfOptions) {
  EXPECT_EQ(torch::ones({2}, torch::CPU(torch::kInt)).toString(), "CPUIntType");
  const auto& type = torch::getVariableType(torch::Backend::CPU, torch::kDouble);
  EXPECT_EQ(&torch::ones({2}, type).type(), &type);
}

TEST(Arange, CountsExactlyBeyondDoublePrecision) {
  const Tensor top = torch::arange(INT64_MAX - 3, INT64_MAX);
  ASSERT_EQ(top.numel(), 3);
  EXPECT_EQ(top[2].item<int64_t>(), INT64_MAX - 1);
  EXPECT_EQ(torch::arange(INT64_MIN, INT64_MAX, INT64_MAX)[2].item<int64_t>(), INT64_MAX - 1);
}

TEST(Linspace, SpansARangeWiderThanADouble) {
  EXPECT_EQ(elements(torch::linspace(-1e308, 1e308, 3, torch::kDouble)),
            (Doubles{-1e308, 0, 1e308}));
}

TEST(Linspace, KeepsLargeLongsExact) {
  const auto spaced = [](int64_t start, int64_t end, int64_t steps) {
    return torch::linspace(start, end, steps, torch::kLong);
  };
  constexpr int64_t kOdd = (int64_t{1} << 55) + 1;
  EXPECT_TRUE(spaced(kOdd, kOdd + 7, 3).equal(longs({kOdd, kOdd + 3, kOdd + 7})));
  EXPECT_TRUE(spaced(kOdd, -kOdd, 3).equal(longs({kOdd, 0, -kOdd})));
  EXPECT_TRUE(spaced(INT64_MAX, INT64_MIN, 2).equal(longs({INT64_MAX, INT64_MIN})));
  EXPECT_TRUE(spaced(kOdd, 0, 1).equal(longs({kOdd})));
}

TEST(Linspace, RefusesAnEndThatTheDtypeCannotHold) {
  for (const auto dtype : {torch::kByte, torch::kInt, torch::kHalf}) {
    EXPECT_ERROR(torch::linspace(0, 1e10, 3, dtype), "overflow");
  }
}

TEST(Fill, AcceptsAnExpandedTensorAndItsOwnElement) {
  const Tensor x = doubles({1, 2, 3});
  x.fill_(x[2]);
  EXPECT_EQ(elements(x), Doubles(3, 3));
  x.slice(0, 1).expand({4, 2}).fill_(5);
  EXPECT_EQ(elements(x), (Doubles{3, 5, 5}));
  EXPECT_ERROR(x.fill_(x), "0-dimension");
}

TEST(Copy, OverlappingSourceActsAsACopyOfItself) {
  const Tensor x = counting({2, 2});
  EXPECT_EQ(elements(x.copy_(x.t())), (Doubles{0, 2, 1, 3}));
  EXPECT_ERROR(x.copy_(counting({1, 2, 2})), "doesn't match the broadcast shape");
}

TEST(To, ReturnsTheTensorItselfUnlessSomethingChanges) {
  const Tensor x = counting({2, 3}).t();
  EXPECT_TRUE(x.to(torch::kDouble).is_same(x));
  EXPECT_TRUE(x.to("cpu").is_same(x));
  EXPECT_TRUE(x.to(x.dtype()).is_same(x));
  EXPECT_FALSE(x.to(torch::kDouble, false, /*copy=*/true).is_alias_of(x));
  EXPECT_EQ(x.to(torch::kFloat).strides(), x.strides());
  EXPECT_TRUE(x.to(MemoryFormat::Contiguous).is_contiguous());
}

TEST(To, IntegerResultHasNoHistory) {
  EXPECT_FALSE(leaf({1.5}).to(torch::kLong).requires_grad());
  EXPECT_FALSE(longs({0}).copy_(leaf({1.5})).requires_grad());
}

TEST(To, RefusesRequiresGradAndMissingDevices) {
  const Tensor x = doubles({1});
  EXPECT_ERROR(x.to(torch::requires_grad()), "requires_grad");
  EXPECT_FALSE(x.requires_grad());
  EXPECT_ERROR(x.hip(), "device hip is not available");
  EXPECT_ERROR(x.toBackend(torch::Backend::SparseCPU), "Sparse layout");
}

TEST(Item, ChecksCountAndRange) {
  EXPECT_EQ(longs({INT64_MAX}).item<int64_t>(), INT64_MAX);
  EXPECT_EQ(doubles({2.9}).item<int>(), 2);
  EXPECT_ERROR(doubles({1, 2}).item(), "2 elements cannot be converted");
  EXPECT_ERROR(doubles({1e10}).item<int>(), "without overflow");
  EXPECT_ERROR(Tensor().item(), "undefined");
}

TEST(Literals, BracesGiveTheSizes) {
  EXPECT_EQ(torch::tensor(1).sizes().vec(), Longs{});
  EXPECT_EQ(torch::tensor({1}).sizes().vec(), Longs{1});
  EXPECT_EQ(torch::tensor({}).sizes().vec(), Longs{0});
  EXPECT_EQ(torch::tensor({{}}).sizes().vec(), (Longs{1, 0}));
  EXPECT_EQ(torch::tensor({{{1}}}).sizes().vec(), (Longs{1, 1, 1}));
  const Tensor matrix = torch::tensor({{1, 2, 3}, {4, 5, 6}});
  EXPECT_EQ(matrix.sizes().vec(), (Longs{2, 3}));
  EXPECT_EQ(elements(matrix), (Doubles{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(elements(torch::tensor({Longs{1, 2}, Longs{3, 4}})), (Doubles{1, 2, 3, 4}));
  EXPECT_ERROR(torch::tensor({{1, 2}, {3}}), "Expected all sub-lists to have sizes");
  EXPECT_ERROR(torch::tensor({1, 2.5}), "same scalar type");
}

TEST(Literals, ElementTypeGivesTheDtype) {
  EXPECT_EQ(torch::tensor({1, 2}).dtype(), torch::kLong);
  EXPECT_EQ(torch::tensor(std::vector<int>{1}).dtype(), torch::kLong);
  EXPECT_EQ(torch::tensor(Doubles{1}).dtype(), torch::kFloat);
  EXPECT_EQ(torch::tensor({true}).dtype(), torch::kBool);
  EXPECT_EQ(torch::tensor(std::vector<uint8_t>{1}).dtype(), torch::kByte);
  EXPECT_EQ(torch::tensor(0.1, torch::kDouble).item<double>(), 0.1);
  EXPECT_EQ(at::tensor({1, 2}).dtype(), torch::kInt);
  EXPECT_EQ(at::tensor(0.5).dtype(), torch::kDouble);
}

TEST(FromBlob, SharesTheCallersMemory) {
  std::vector<float> memory = {1, 2, 3, 4, 5, 6};
  const Tensor columns = torch::from_blob(memory.data(), {3, 2}, {1, 3});
  EXPECT_EQ(elements(columns), (Doubles{1, 4, 2, 5, 3, 6}));
  columns[0].zero_();
  EXPECT_EQ(memory[3], 0);
  EXPECT_EQ(elements(torch::from_blob(memory.data(), {2}, {1}, 4, nullptr)), (Doubles{5, 6}));
  EXPECT_ERROR(torch::from_blob(nullptr, {2}), "null");
  EXPECT_ERROR(torch::from_blob(memory.data(), {2}, {-1}), "from_blob");
}

TEST(FromBlob, DeleterRunsOnceAfterTheLastViewAndNeverOnFailure) {
  int64_t memory[2] = {};
  int calls = 0;
  const auto deleter = [&](void* data) { calls += data == memory ? 1 : 100; };
  EXPECT_ERROR(
      torch::from_blob(memory, {2}, deleter, torch::dtype(torch::kLong).requires_grad(true)),
      "floating");
  Tensor view = torch::from_blob(memory, {2}, deleter, torch::kLong)[1];
  EXPECT_EQ(calls, 0);
  view.reset();
  EXPECT_EQ(calls, 1);
}

}  // namespace
