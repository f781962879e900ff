#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

constexpr auto kChannelsLast = torch::MemoryFormat::ChannelsLast;

TEST(LayoutOps, CatIsChannelsLastOnlyIfAllInputsAre) {
  const Tensor plain = counting({2, 3, 4, 5});
  const Tensor last = plain.contiguous(kChannelsLast);
  for (int64_t dim = 0; dim < 4; ++dim) {
    const Tensor joined = torch::cat({last, last}, dim);
    EXPECT_TRUE(joined.is_contiguous(kChannelsLast));
    EXPECT_TRUE(torch::cat({last, plain}, dim).is_contiguous());
    for (const Tensor& half : joined.chunk(2, dim)) EXPECT_EQ(elements(half), elements(plain));
  }
  EXPECT_TRUE(torch::constant_pad_nd(last, {1, 1}).is_contiguous(kChannelsLast));
}

TEST(LayoutOps, CatSkipsAnEmptyVectorButPromotesWithIt) {
  const Tensor empty = leaf({});
  const Tensor joined = torch::cat({empty, torch::ones({2, 3})}, 1);
  EXPECT_EQ(joined.sizes().vec(), (Longs{2, 3}));
  EXPECT_EQ(joined.scalar_type(), torch::kDouble);
  joined.sum().backward();
  EXPECT_EQ(empty.grad().sizes().vec(), Longs{0});
}

TEST(LayoutOps, CatMayWriteOverItsOwnInput) {
  Tensor x = counting({4});
  torch::cat_out(x, {x.slice(0, 2), x.slice(0, 0, 2)});
  EXPECT_EQ(elements(x), (Doubles{2, 3, 0, 1}));
}

TEST(LayoutOps, StackInterleavesManyInputsOfAnyLayout) {
  const Tensor matrix = counting({300, 70});
  for (int64_t from : {0, 1}) {
    EXPECT_EQ(elements(torch::stack(matrix.unbind(from), from)), elements(matrix));
    EXPECT_EQ(elements(torch::stack(matrix.unbind(from), 1 - from)), elements(matrix.t()));
  }
}

TEST(LayoutOps, ResultsNeverAliasTheirInput) {
  const Tensor x = counting({2, 3});
  for (const Tensor& result :
       {torch::cat({x}), x.repeat({1, 1}), x.repeat_interleave(1, 0), x.roll(0), x.roll(0, 0),
        x.flip({}), x.diag(), torch::pad(x, {0, 0}), torch::pad(x, {0, 0}, "reflect")}) {
    EXPECT_FALSE(result.is_alias_of(x));
    EXPECT_FALSE(result.is_view());
  }
}

TEST(LayoutOps, PaddingModesExtendTheEdges) {
  const Tensor x = doubles({1, 2, 3});
  EXPECT_EQ(elements(torch::pad(x, {2, 1}, "constant", 9)), (Doubles{9, 9, 1, 2, 3, 9}));
  EXPECT_EQ(elements(torch::pad(x, {2, 1}, "reflect")), (Doubles{3, 2, 1, 2, 3, 2}));
  EXPECT_EQ(elements(torch::pad(x, {2, 1}, "replicate")), (Doubles{1, 1, 1, 2, 3, 3}));
  EXPECT_EQ(elements(torch::pad(x, {2, 1}, "circular")), (Doubles{2, 3, 1, 2, 3, 1}));
}

TEST(LayoutOps, PaddingMayCropMoreThanTheInputHas) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor shifted = torch::constant_pad_nd(x, {-4, 3}, 7);
  EXPECT_EQ(elements(shifted), (Doubles{7, 7}));
  shifted.sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 0, 0}));
}

TEST(LayoutOps, ExtremeArgumentsAreExactOrThrow) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor rolled = x.roll(INT64_MIN, 0);  // INT64_MIN is 1 modulo 3.
  EXPECT_EQ(elements(rolled), (Doubles{3, 1, 2}));
  rolled.backward(doubles({10, 20, 30}));
  EXPECT_EQ(elements(x.grad()), (Doubles{20, 30, 10}));
  EXPECT_EQ(elements(counting({2, 2}).tril(INT64_MAX)), (Doubles{0, 1, 2, 3}));
  EXPECT_EQ(elements(counting({2, 2}).tril(INT64_MIN)), (Doubles{0, 0, 0, 0}));
  EXPECT_ERROR(x.repeat({INT64_MAX}), "overflow");
  EXPECT_ERROR(x.repeat_interleave(INT64_MAX), "overflow");
  EXPECT_ERROR(x.repeat_interleave(longs({INT64_MAX, INT64_MAX, 4})), "do not sum");
  EXPECT_ERROR(x.diag(INT64_MIN), "overflow");
  EXPECT_ERROR(torch::pad(x, {INT64_MAX, INT64_MAX}), "overflow");
  EXPECT_ERROR(torch::pad(x, {INT64_MIN, INT64_MAX}), "overflow");
  const Tensor huge = x.detach()[0].expand({INT64_MAX});
  EXPECT_ERROR(torch::cat({huge, huge}), "overflow");
}

TEST(LayoutOps, ErrorsNameTheRule) {
  EXPECT_ERROR(torch::broadcast_tensors({counting({1}), Tensor()}), "undefined");
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(torch::cat(std::vector<Tensor>()), "non-empty list");
  EXPECT_ERROR(torch::cat({x, Tensor()}), "undefined");
  EXPECT_ERROR(torch::cat({x[0][0]}), "zero-dimensional tensor");
  EXPECT_ERROR(torch::cat({x, x[0]}), "same number of dimensions");
  EXPECT_ERROR(torch::cat({x, x.t()}), "Sizes of tensors must match except in dimension 0");
  EXPECT_ERROR(torch::stack({x, x.t()}), "stack expects each tensor to be equal size");
  EXPECT_ERROR(x.repeat({2}), "can not be smaller");
  EXPECT_ERROR(x.repeat_interleave(longs({1, -2}), 0), "can not be negative");
  EXPECT_ERROR(x.repeat_interleave(longs({1, 2}), 0, 4), "output size");
  EXPECT_ERROR(x.flip({0, -2}), "multiple times");
  EXPECT_ERROR(x.roll({1, 2}), "must align");
  EXPECT_ERROR(x[0].triu(), "at least 2 dimensions");
  EXPECT_ERROR(torch::meshgrid({x[0]}, "yx"), "indexing must be");
  EXPECT_ERROR(torch::pad(x, {1}), "divisible by 2");
  EXPECT_ERROR(torch::pad(x, {3, 0}, "reflect"), "should be less than");
  EXPECT_ERROR(torch::pad(x, {4, 0}, "circular"), "more than once");
  EXPECT_ERROR(torch::pad(x, {1, 0}, "replicate", 1), "doesn't take in value");
  EXPECT_ERROR(torch::pad(x, {1, 0}, "edge"), "Unrecognised padding mode");
}

}  // namespace
}  // namespace expectations
