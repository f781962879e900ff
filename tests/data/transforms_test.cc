#include <gtest/gtest.h>

#include <vector>

#include "taper/data/data.h"

namespace torch::data::transforms {
namespace {

// Example i is a [2, 1, 1] image of the values i and 10 i, with the target -i.
struct Pixels : Dataset<Pixels> {
  Example<> get(size_t index) override {
    const auto i = static_cast<float>(index);
    return {torch::tensor({i, 10 * i}).view({2, 1, 1}), torch::tensor(-i)};
  }
  std::optional<size_t> size() const override { return 8; }
};

TEST(Transforms, StackJoinsDataAndTargetsInTheRequestedOrder) {
  auto stacked = Pixels().map(Stack<>());
  const Example<> batch = stacked.get_batch({3, 1});
  EXPECT_EQ(stacked.size(), 8U);
  EXPECT_TRUE(batch.data.equal(torch::tensor({3.f, 30.f, 1.f, 10.f}).view({2, 2, 1, 1})));
  EXPECT_TRUE(batch.target.equal(torch::tensor({-3.f, -1.f})));
}

TEST(Transforms, NormalizeTakesOneValueOrOneForEachChannel) {
  const Example<> each = Pixels().map(Normalize<>({1, 10}, {2, 5})).get_batch({3})[0];
  EXPECT_TRUE(each.data.equal(torch::tensor({1.f, 4.f}).view({2, 1, 1})));
  EXPECT_EQ(each.target.item<float>(), -3);
  const Example<> all = Pixels().map(Normalize<>(2, 0.5)).get_batch({3})[0];
  EXPECT_TRUE(all.data.equal(torch::tensor({2.f, 56.f}).view({2, 1, 1})));
}

TEST(Transforms, NormalizeRefusesAZeroOrMissingDeviation) {
  EXPECT_THROW(Normalize<>({0, 0}, {1, 0}), c10::ValueError);
  EXPECT_THROW(Normalize<>(0.5, {}), c10::ValueError);
}

TEST(Transforms, LambdasApplyInTheOrderOfTheMaps) {
  auto total = Pixels()
                   .map(TensorLambda<>([](const Tensor& data) { return data + 1; }))
                   .map(Lambda<Example<>, float>(
                       [](const Example<>& example) { return example.data.sum().item<float>(); }))
                   .map(Collate<float>([](std::vector<float> sums) { return sums[0] - sums[1]; }))
                   .map(BatchLambda<float, int>([](float difference) { return 2 * difference; }));
  EXPECT_EQ(total.get_batch({5, 2}), 2 * (57 - 24));
}

TEST(TensorDataset, ExamplesAreRows) {
  datasets::TensorDataset rows(torch::arange(6).view({3, 2}));
  EXPECT_EQ(rows.size(), 3U);
  const Tensor batch = rows.map(Stack<TensorExample>()).get_batch({2, 0});
  EXPECT_TRUE(batch.equal(torch::tensor({{4, 5}, {0, 1}})));
  EXPECT_THROW(rows.get(3), c10::IndexError);
  EXPECT_THROW(rows.get(-1), c10::IndexError);
}

TEST(TensorDataset, StacksAListAndRefusesAScalar) {
  datasets::TensorDataset list(std::vector<Tensor>{torch::zeros({2}), torch::ones({2})});
  EXPECT_TRUE(list.get(1).data.equal(torch::ones({2})));
  EXPECT_THROW(datasets::TensorDataset(torch::tensor(1.f)), c10::Error);
}

}  // namespace
}  // namespace torch::data::transforms
