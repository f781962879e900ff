#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "taper/aten/core/accessor.h"
#include "taper/aten/core/irange.h"
#include "taper/aten/core/list.h"
#include "taper/aten/core/small_vector.h"

namespace c10 {
namespace {

TEST(ArrayRef, ViewsAnyContiguousContainerAndChecksSlices) {
  const std::vector<int64_t> values = {1, 2, 3};
  const IntArrayRef view = values;
  EXPECT_EQ(view.data(), values.data());
  EXPECT_EQ(view, DimVector({1, 2, 3}));
  EXPECT_EQ(str(view.slice(1)), "[2, 3]");
  EXPECT_THROW(view.slice(4), IndexError);
  EXPECT_THROW(view.slice(1, SIZE_MAX), IndexError);
  EXPECT_THROW(IntArrayRef().back(), IndexError);
}

TEST(OptionalArrayRef, ConvertsFromOneElementBracesAndNothing) {
  const auto text = [](OptionalIntArrayRef list) { return list ? str(*list) : "absent"; };
  EXPECT_EQ(text(0), "[0]");
  EXPECT_EQ(text({0, 1}), "[0, 1]");
  EXPECT_EQ(text(IntArrayRef()), "[]");
  EXPECT_EQ(text(std::nullopt), "absent");
}

// Applies the same edits to both, across the change from inline to allocated elements.
template <class T>
void expect_behaves_as_vector(T (*make)(int)) {
  SmallVector<T, 3> ours;
  std::vector<T> standard;
  const auto edit = [&](auto change) {
    change(ours);
    change(standard);
    SmallVector<T, 3> copy = ours;
    ours = std::move(copy);
    copy = ours;
    EXPECT_EQ(ArrayRef<T>(copy).vec(), standard);
  };
  for (int i = 0; i < 3; ++i) edit([&](auto& list) { list.push_back(make(i)); });
  edit([](auto& list) { list.push_back(list[0]); });
  edit([](auto& list) { list.insert(list.begin() + 1, list.back()); });
  edit([&](auto& list) { list.insert(list.begin() + 2, 4, make(7)); });
  edit([&](auto& list) { list.insert(list.begin(), {make(8), make(9)}); });
  edit([](auto& list) { list.erase(list.begin() + 1, list.begin() + 9); });
  edit([](auto& list) { list.resize(5); });
  edit([](auto& list) { list.pop_back(); });
  edit([&](auto& list) { list.assign(2, make(5)); });
}

TEST(SmallVector, BehavesAsAVector) {
  expect_behaves_as_vector<int64_t>([](int i) { return int64_t{i}; });
  expect_behaves_as_vector<std::string>(
      [](int i) { return std::string(40, static_cast<char>('a' + i)); });
}

TEST(SmallVector, DestroysEachElementOnce) {
  const auto token = std::make_shared<int>();
  {
    SmallVector<std::shared_ptr<int>, 2> few(2, token), many(5, token);
    many = std::move(few);
    EXPECT_EQ(token.use_count(), 3);
  }
  EXPECT_EQ(token.use_count(), 1);
}

TEST(List, CopiesShareTheirElements) {
  const List<int> list = {1};
  const List<int> separate = list.copy();
  List<int>(list).push_back(2);
  EXPECT_EQ(list.vec(), (std::vector{1, 2}));
  EXPECT_THROW(separate.get(1), IndexError);
}

TEST(Irange, CountsUpAndIsEmptyWhenReversed) {
  const auto all = [](auto range) { return std::vector(range.begin(), range.end()); };
  EXPECT_EQ(all(irange(2, 5)), (std::vector{2, 3, 4}));
  EXPECT_TRUE(all(irange(-3)).empty());
}

TEST(TensorAccessor, FollowsStrides) {
  int data[] = {0, 1, 2, 3, 4, 5};
  const int64_t sizes[] = {3, 2}, strides[] = {1, 3};
  at::TensorAccessor<int, 2>(data, sizes, strides)[2][1] = 9;
  EXPECT_EQ(data[5], 9);
}

}  // namespace
}  // namespace c10
