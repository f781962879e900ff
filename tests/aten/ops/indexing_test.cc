#include <sstream>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

using torch::indexing::Ellipsis;
using torch::indexing::None;
using torch::indexing::Slice;
using torch::indexing::TensorIndex;

TEST(IndexingOps, LastWriteStaysAndAloneGetsTheGradient) {
  const Tensor index = longs({2, 0, 2, 0});
  using Write = Tensor (*)(const Tensor&, const Tensor&, const Tensor&);
  for (const Write write : std::initializer_list<Write>{
           [](auto& x, auto& i, auto& v) { return x.index_copy(0, i, v); },
           [](auto& x, auto& i, auto& v) { return x.scatter(0, i, v); },
           [](auto& x, auto& i, auto& v) { return x.index_put({i}, v); }}) {
    const Tensor x = leaf({1, 2, 3});
    const Tensor values = leaf({10, 20, 30, 40});
    const Tensor result = write(x, index, values);
    EXPECT_EQ(elements(result), (Doubles{40, 2, 30}));
    result.backward(doubles({5, 6, 7}));
    EXPECT_EQ(elements(x.grad()), (Doubles{0, 6, 0}));
    EXPECT_EQ(elements(values.grad()), (Doubles{0, 0, 7, 5}));
  }
}

TEST(IndexingOps, NegativeAndPositiveSpellingsOfOneIndexCollide) {
  const Tensor values = counting({2, 2}).requires_grad_();
  torch::zeros({2, 3}, torch::kDouble)
      .index_put_({Slice(), longs({2, -1})}, values)
      .backward(counting({2, 3}));
  EXPECT_EQ(elements(values.grad()), (Doubles{0, 2, 0, 5}));
}

TEST(IndexingOps, LastWriteStaysOnEveryThread) {
  const Tensor index = torch::arange(4000) % 50;
  for (const int64_t width : {16, 1024}) {
    const Tensor rows = torch::arange(4000).unsqueeze(1).expand({-1, width}).contiguous();
    const Tensor result = torch::zeros({50, width}, torch::kLong).index_copy_(0, index, rows);
    EXPECT_TRUE(result.equal(rows.slice(0, 3950)));
  }
}

TEST(IndexingOps, BadIndexThrowsBeforeAnythingIsWritten) {
  Tensor x = counting({3});
  const Tensor source = doubles({7, 8});
  for (const int64_t bad : {int64_t{3}, int64_t{-4}, INT64_MAX, INT64_MIN}) {
    const Tensor index = longs({0, bad});
    EXPECT_THROW(x.index_add_(0, index, source), c10::IndexError);
    EXPECT_THROW(x.index_copy_(0, index, source), c10::IndexError);
    EXPECT_THROW(x.index_fill_(0, index, 9), c10::IndexError);
    EXPECT_THROW(x.scatter_(0, index, source), c10::IndexError);
    EXPECT_THROW(x.scatter_add_(0, index, source), c10::IndexError);
    EXPECT_THROW(x.index_put_({index}, source), c10::IndexError);
    EXPECT_THROW(torch::gather_out(x, source, 0, index), c10::IndexError);
    EXPECT_THROW(torch::embedding(x.view({3, 1}), index), c10::IndexError);
  }
  EXPECT_EQ(elements(x), (Doubles{0, 1, 2}));
  EXPECT_ERROR(x.index_select(0, longs({-1})), "index -1 is out of bounds for dimension 0");
  EXPECT_ERROR(counting({0, 2}).index({longs({0})}), "with size 0");
  EXPECT_ERROR(counting({2, 0}).index({longs({2})}), "with size 2");
}

TEST(IndexingOps, WritesActOnCopiesOfOverlappingArguments) {
  const Tensor x = counting({4});
  x.index_copy_(0, longs({1, 2, 3}), x.slice(0, 0, 3));
  EXPECT_EQ(elements(x), (Doubles{0, 0, 1, 2}));
  Tensor own_index = longs({1, 2, 0});
  own_index.index_put_({own_index}, longs({100, 200, 300}));
  EXPECT_EQ(elements(own_index), (Doubles{300, 100, 200}));
  EXPECT_ERROR(x.expand({2, 4}).index_add_(0, longs({0}), counting({1, 4})), "memory location");
}

TEST(IndexingOps, LongSumsStayAccurate) {
  constexpr int64_t kTerms = 3'000'000;
  const double expected = kTerms * static_cast<double>(0.3f);
  const Tensor index = torch::zeros({kTerms}, torch::kLong);
  const Tensor terms = torch::full({kTerms}, 0.3f);
  const Tensor rows = torch::full({8}, 0.3f).expand({kTerms, 8});
  for (const Tensor& sums : {torch::zeros({1}).scatter_add_(0, index, terms),
                             torch::zeros({2, 8}).index_add_(0, index, rows)[0],
                             torch::zeros({1}).index_put_({index}, terms[0], true)}) {
    for (const double sum : elements(sums)) EXPECT_NEAR(sum, expected, 1e-7 * expected);
  }
  const Tensor halves = torch::zeros({1}, torch::kBFloat16);
  halves.index_add_(0, index.slice(0, 0, 1024), torch::ones({1024}, torch::kBFloat16));
  EXPECT_EQ(elements(halves), Doubles{1024});
}

TEST(IndexingOps, HalfSumsChangeOnlyTheNamedSlicesOfAStridedTable) {
  const Tensor table = torch::ones({3, 1000}, torch::kHalf).t();
  table.index_add_(0, longs({999, 4, 999}), counting({3, 3}).to(torch::kHalf), 2);
  EXPECT_EQ(elements(table.index({longs({4, 999})})), (Doubles{7, 9, 11, 13, 17, 21}));
  EXPECT_EQ(table.eq(1).sum().item<int64_t>(), 3 * 998);
}

TEST(IndexingOps, IndexFillNamesAZeroDimTensorAnyNumberOfTimes) {
  EXPECT_EQ(elements(counting({}).index_fill(0, longs({}), 5)), Doubles{0});
  EXPECT_EQ(elements(counting({}).index_fill(0, longs({0, -1}), 5)), Doubles{5});
}

TEST(IndexingOps, EmbeddingSkipsPaddingAndScalesByFrequency) {
  const Tensor table = counting({4, 1}).requires_grad_();
  torch::embedding(table, longs({3, 1, 3, 0}), /*padding_idx=*/1, /*scale_grad_by_freq=*/true)
      .backward(doubles({2, 5, 4, 7}).view({4, 1}));
  EXPECT_EQ(elements(table.grad()), (Doubles{7, 0, 0, 3}));
}

TEST(IndexingOps, NonzeroCountsNaNButNotNegativeZero) {
  EXPECT_EQ(elements(doubles({-0.0, NAN, 0, 1e-300}).view({2, 2}).nonzero()),
            (Doubles{0, 1, 1, 1}));
}

TEST(IndexingOps, ErrorsNameTheRule) {
  const Tensor x = counting({2, 3});
  const Tensor zero = longs({0});
  EXPECT_ERROR(x.index_select(0, doubles({0})), "Expected dtype int32 or int64");
  EXPECT_ERROR(x.index_select(0, zero.view({1, 1})), "supposed to be a vector");
  EXPECT_ERROR(x.index_add(0, zero, x), "need a source of sizes [1, 3]");
  EXPECT_ERROR(x.index_add(0, zero, torch::ones({1, 3})), "same scalar type");
  EXPECT_ERROR(zero.index_add(0, zero, zero, 0.5), "alpha must not be a floating point");
  EXPECT_ERROR(x.gather(0, zero), "same number of dimensions");
  EXPECT_ERROR(x.gather(0, zero.expand({1, 4})), "no larger than self");
  EXPECT_ERROR(x.scatter(1, zero.expand({1, 4}), x), "no larger than src");
  EXPECT_ERROR(x.to(torch::kByte).scatter(0, zero.view({1, 1}), 300), "overflow");
  EXPECT_ERROR(x.index_put({zero}, counting({4})), "cannot be broadcast to indexing result");
  EXPECT_ERROR(x.masked_select(x), "expected BoolTensor");
  EXPECT_ERROR(torch::embedding(x, zero, /*padding_idx=*/2), "padding_idx");
  EXPECT_ERROR(torch::one_hot(longs({-1})), "must be non-negative");
  EXPECT_ERROR(torch::one_hot(longs({2}), 2), "smaller than num_classes");
  EXPECT_ERROR(torch::one_hot(longs({})), "Can not infer");
}

TEST(EmbeddingBag, MaximumIsTheFirstOfEqualsOrTheFirstNaN) {
  const Tensor table =
      doubles({1, -INFINITY, 0, 5, -INFINITY, NAN, 5, -INFINITY, NAN}).view({3, 3});
  const auto [maxima, bag_of, counts, rows] = torch::embedding_bag(
      table, longs({0, 2, 1, 1, 0}), longs({0, 3, 3}), /*scale_grad_by_freq=*/false, /*mode=*/2);
  EXPECT_EQ(elements(rows), Doubles({2, 0, 2, 0, 0, 0, 1, 1, 1}));
  EXPECT_EQ(elements(maxima.select(1, 0)), Doubles({5, 0, 5}));
}

TEST(EmbeddingBag, SumsAndGradientsDoNotDependOnHowRowsAreRead) {
  torch::manual_seed(0);
  const Tensor table = torch::randn({9, 70}, torch::kDouble).requires_grad_();
  const Tensor words = torch::randint(9, {80}, torch::kLong).slice(0, 0, 80, 2);
  const Tensor starts = longs({0, 7, 7, 30, 36});
  for (int flags = 0; flags < 8; ++flags) {
    const bool by_frequency = flags & 1, is_mean = flags & 2, ends_at_last_offset = flags & 4;
    const auto bags = [&](const Tensor& weight) {
      return std::get<0>(torch::embedding_bag(weight, words, starts, by_frequency, is_mean ? 1 : 0,
                                              /*sparse=*/false, {}, ends_at_last_offset));
    };
    const Tensor in_place = bags(table), gathered = bags(table.t().contiguous().t());
    const Tensor seed = torch::randn_like(gathered);
    EXPECT_TRUE(in_place.allclose(gathered));
    EXPECT_TRUE(torch::autograd::grad({in_place}, {table}, {seed})[0].allclose(
        torch::autograd::grad({gathered}, {table}, {seed})[0]));
  }
  for (const int64_t missing : {-1, 9}) {
    EXPECT_ERROR(torch::embedding_bag(table, longs({missing}), longs({0})), "embedding: ");
  }
}

TEST(Subscripts, BasicIndicesGiveViews) {
  const Tensor x = counting({2, 3, 4});
  const Tensor part = x.index({-1, None, "...", Slice(1, None, 2)});
  EXPECT_EQ(part.sizes().vec(), (Longs{1, 3, 2}));
  EXPECT_EQ(elements(part), (Doubles{13, 15, 17, 19, 21, 23}));
  EXPECT_TRUE(part.is_alias_of(x));
  EXPECT_EQ(elements(x.index({longs({1})[0], size_t{2}, Slice(None, -2)})), (Doubles{20, 21}));
  EXPECT_EQ(elements(x[longs({1})[0]][torch::Scalar(0)][-1]), Doubles{15});

  const Tensor whole = x.index({Ellipsis, Slice()});
  EXPECT_TRUE(whole.is_alias_of(x));
  EXPECT_FALSE(whole.is_same(x));
}

TEST(Subscripts, SeparatedTensorsPutTheirDimensionsFirst) {
  const Tensor x = counting({2, 3, 4, 5});
  const Tensor index = torch::zeros({7}, torch::kLong);
  EXPECT_EQ(x.index({Slice(), index, index}).sizes().vec(), (Longs{2, 7, 5}));
  EXPECT_EQ(x.index({Slice(), index, Slice(), index}).sizes().vec(), (Longs{7, 2, 4}));
  EXPECT_EQ(x.index({x.select(3, 0)[0][0].gt(-1).any(), 0}).sizes().vec(), (Longs{1, 3, 4, 5}));
  EXPECT_EQ(x.index({x.index({"...", 0, 0}).lt(30), None, index[0]}).sizes().vec(),
            (Longs{2, 1, 5}));
}

TEST(Subscripts, AssignmentBroadcastsAndConverts) {
  Tensor x = torch::zeros({2, 3}, torch::kDouble);
  x.index_put_({0}, longs({1, 2, 3}).view({1, 1, 3}))
      .index_put_({1, Slice(None, None, 2)}, 4)
      .index_put_({x.eq(2)}, -2.5)
      .index_put_({longs({1}), longs({1})}, longs({6}))
      .index_put_({false}, 9);
  EXPECT_EQ(elements(x), (Doubles{1, -2.5, 3, 4, 6, 4}));
}

TEST(Subscripts, AssignmentThroughAViewReachesBothGradients) {
  const Tensor x = counting({2, 3}).requires_grad_();
  const Tensor values = leaf({1, 1});
  (x * 1).index_put_({1, longs({2, 0})}, values).backward(counting({2, 3}));
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 1, 2, 0, 4, 0}));
  EXPECT_EQ(elements(values.grad()), (Doubles{5, 3}));
}

TEST(Subscripts, ErrorsNameTheRule) {
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(x.index({0, 0, Slice()}), "too many indices");
  EXPECT_ERROR(x.index({".."}), "ellipsis");
  EXPECT_ERROR(x.index({Tensor()}), "undefined");
  EXPECT_ERROR(x.index({Slice(None, None, -1)}), "step must be positive");
  EXPECT_ERROR(x.index({doubles({0})}), "must be long, int, byte or bool");
  EXPECT_ERROR(x.index({x[0].gt(0)}), "The shape of the mask [3]");
  EXPECT_ERROR(x.index({longs({0, 1}), longs({0, 1, 2})}), "could not be broadcast together");
  EXPECT_ERROR(x[longs({0})], "zero-dim");
  EXPECT_ERROR(x[torch::Scalar(0.5)], "integral scalars");
}

TEST(Subscripts, PrintAsPythonSpellsThem) {
  std::ostringstream text;
  text << std::vector<TensorIndex>{None, "...", 0, true, Slice(1, 5, 2)};
  EXPECT_EQ(text.str(), "(None, ..., 0, true, 1:5:2)");
}

}  // namespace
}  // namespace expectations
