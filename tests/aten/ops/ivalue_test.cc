#include <tuple>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::IValue;

TEST(IValue, GivesBackWhatItWasGiven) {
  torch::IValue value;
  EXPECT_EQ(value.toOptional<int64_t>(), std::nullopt);
  EXPECT_EQ((value = 3).toInt(), 3);
  EXPECT_EQ((value = 0.5f).toScalar().toDouble(), 0.5);
  EXPECT_TRUE((value = true).toBool());
  EXPECT_EQ((value = "mean").toStringRef(), "mean");
  EXPECT_EQ(value.toString()->string(), "mean");
  EXPECT_EQ((value = torch::kHalf).toScalarType(), torch::kHalf);
  const Tensor x = counting({2, 3});
  EXPECT_EQ((value = x.device()).toDevice(), torch::kCPU);
  EXPECT_EQ((value = x.sizes()).to<Longs>(), (Longs{2, 3}));
  EXPECT_TRUE((value = std::vector{x}).toTensorVector()[0].is_same(x));
  EXPECT_TRUE((value = std::optional(x)).toTensor().is_same(x));
  EXPECT_ERROR(value.toInt(), "Expected Int but got Tensor");
}

TEST(IValue, ConvertsNestedContainersToTheirTypes) {
  const IValue value = std::tuple(std::vector<Longs>{{1}, {2, 3}}, "name");
  EXPECT_EQ(torch::str(value), "([[1], [2, 3]], name)");
  const auto [lists, name] = value.to<std::tuple<std::vector<Longs>, std::string>>();
  EXPECT_EQ(lists, (std::vector<Longs>{{1}, {2, 3}}));
  EXPECT_EQ(name, "name");
  EXPECT_ERROR(value.to<std::tuple<int>>(), "Expected a tuple of 1 but got one of 2");
}

TEST(IValue, DictKeepsItsOrderAndCopiesShareIt) {
  const c10::impl::GenericDict dict;
  dict.insert("z", 1);
  dict.insert(7, 2);
  const IValue value = dict;
  dict.insert_or_assign("z", 3);
  EXPECT_FALSE(dict.insert(7, 4).second);
  EXPECT_EQ(torch::str(value), "{z: 3, 7: 2}");
  EXPECT_ERROR(dict.insert(Longs{1}, 0), "unhashable");
}

TEST(IValue, TensorsAreEqualOnlyToThemselves) {
  const Tensor x = counting({2});
  EXPECT_EQ(IValue(x), IValue(x));
  EXPECT_NE(IValue(x), IValue(x.clone()));
  EXPECT_EQ(IValue(Longs{1, 2}), IValue(std::vector<IValue>{1, 2}));
  EXPECT_NE(IValue(1), IValue(1.0));
}

}  // namespace
