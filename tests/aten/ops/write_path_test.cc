#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;

TEST(OutForms, RefuseDestinationsThatShareMemory) {
  Tensor both = torch::zeros({2, 2}, torch::kLong), row = both[0],
         flat = both.flatten().slice(0, 1, 3);
  EXPECT_ERROR(torch::sort_out(row, row, longs({7, 5})), "share memory");
  EXPECT_ERROR(torch::topk_out(row, flat, longs({7, 5}), 2), "share memory");
  Tensor values = both.select(1, 0), indices = both.select(1, 1);
  torch::sort_out(values, indices, longs({7, 5}));
  EXPECT_EQ(elements(both), (Doubles{5, 1, 7, 0}));
}

TEST(ResultLayout, FollowsTheFirstOperandThatOrdersTwoDimensions) {
  const Tensor turned = torch::ones({3, 4}).t(), plain = torch::ones({4, 3});
  EXPECT_EQ((turned + plain).strides(), torch::IntArrayRef({1, 4}));
  EXPECT_EQ((plain + turned).strides(), torch::IntArrayRef({3, 1}));
  EXPECT_EQ((plain[0] + turned).strides(), torch::IntArrayRef({1, 4}));
  EXPECT_EQ((turned.unsqueeze(-1) * torch::ones({2})).strides(), torch::IntArrayRef({2, 8, 1}));
}

TEST(WritePath, OverlappingArgumentsActAsCopies) {
  const Tensor square = doubles({1, 2, 5, 9}).view({2, 2});
  EXPECT_EQ(elements(square.clone().add_(square.t())), (Doubles{2, 7, 7, 18}));
  const Tensor transposed = square.clone(), rows = square.clone();
  EXPECT_EQ(elements(transposed.add_(transposed.t())), (Doubles{2, 7, 7, 18}));
  EXPECT_EQ(elements(rows.sub_(rows[0])), (Doubles{0, 0, 4, 7}));

  const Tensor line = doubles({1, 2, 4, 8, 16});
  line.slice(0, 1).add_(line.slice(0, 0, 4));
  EXPECT_EQ(elements(line), (Doubles{1, 3, 6, 12, 24}));

  Tensor product = square.clone();
  torch::mm_out(product, product, product);
  EXPECT_EQ(elements(product), (Doubles{11, 20, 50, 91}));
}

TEST(WritePath, SeesOverlapBetweenSeparatelyBorrowedTensors) {
  double memory[] = {1, 2, 4, 8};
  torch::from_blob(memory + 1, {3}, torch::kDouble)
      .copy_(torch::from_blob(memory, {3}, torch::kDouble));
  EXPECT_THAT(memory, testing::ElementsAre(1, 1, 2, 4));
}

TEST(WritePath, RefusesADestinationThatOverlapsItself) {
  const Tensor values = doubles({1, 2, 3});
  EXPECT_ERROR(values.expand({2, 3}).mul_(3), "single memory location");
  EXPECT_ERROR(values.unfold(0, 2, 1).exp_(), "single memory location");
  EXPECT_EQ(elements(values), (Doubles{1, 2, 3}));
  EXPECT_EQ(values._version(), 0);
  values.expand({2, 3}).fill_(7);
  EXPECT_EQ(elements(values), (Doubles{7, 7, 7}));
}

TEST(WritePath, CastsOnlyWithinOrUpACategory) {
  EXPECT_EQ(elements(torch::ones({1}).add_(doubles({0.5}))), Doubles{1.5});
  EXPECT_ERROR(longs({1}).add_(0.5), "can't be cast to the desired output type Long");
  EXPECT_ERROR(doubles({1}).add_(doubles({1, 2})), "doesn't match the broadcast shape");
}

TEST(WritePath, OutIsResizedOnlyOnSuccess) {
  Tensor out = doubles({7});
  EXPECT_ERROR(torch::index_select_out(out, counting({3}), 0, longs({0, 3})), "out of");
  EXPECT_EQ(elements(out), Doubles{7});
  torch::add_out(out, out, counting({3}));
  EXPECT_EQ(elements(out), (Doubles{7, 8, 9}));

  double memory = 0;
  Tensor borrowed = torch::from_blob(&memory, {1}, torch::kDouble);
  EXPECT_ERROR(torch::neg_out(borrowed, out), "not resizable");
}

TEST(WritePath, AssignmentToATemporaryWritesItsElements) {
  const Tensor matrix = counting({2, 2});
  matrix[0] = 9;
  matrix[1] = doubles({7, 8});
  EXPECT_EQ(elements(matrix), (Doubles{9, 9, 7, 8}));
}

TEST(LazyBits, AreResolvedForReadsAndWrites) {
  const Tensor memory = counting({2, 2});
  const Tensor negated = memory._neg_view();
  EXPECT_TRUE(negated[0].is_neg());
  EXPECT_EQ(negated[1][1].item<double>(), -3);
  EXPECT_EQ(elements(negated.mm(memory)), (Doubles{-2, -3, -6, -11}));
  EXPECT_EQ(elements(negated.resolve_neg()), (Doubles{0, -1, -2, -3}));
  negated.add_(1);
  negated[1].copy_(doubles({5, 6}));
  EXPECT_EQ(elements(memory), (Doubles{-1, 0, -5, -6}));
}

TEST(Promotion, NumbersAndZeroDimTensorsRaiseTheCategoryButNotTheWidth) {
  const Tensor ints = torch::ones({2}, torch::kInt), floats = torch::ones({2});
  EXPECT_EQ((ints * 1.5).scalar_type(), torch::kFloat);
  EXPECT_EQ((ints * longs({2})[0]).scalar_type(), torch::kInt);
  EXPECT_EQ((ints * doubles({2})[0]).scalar_type(), torch::kDouble);
  EXPECT_EQ((floats * doubles({2})[0]).scalar_type(), torch::kFloat);
  EXPECT_EQ((floats * doubles({2})).scalar_type(), torch::kDouble);
  EXPECT_EQ(((ints > 0) + 1).scalar_type(), torch::kLong);
  EXPECT_EQ((ints.to(torch::kByte) + ints.to(torch::kChar)).scalar_type(), torch::kShort);
}

TEST(Dispatch, UndefinedArgumentsNameTheOp) {
  EXPECT_ERROR(Tensor() + 1, "add: Expected a proper Tensor");
  EXPECT_ERROR(counting({2, 2}).mm(Tensor()), "mm: Expected a proper Tensor");
  EXPECT_ERROR(Tensor().view({0}), "view: Expected a proper Tensor");
  EXPECT_ERROR(Tensor().mul_(2), "mul: Expected a proper Tensor");
  EXPECT_ERROR(Tensor().data_ptr<float>(), "undefined");
}

}  // namespace
