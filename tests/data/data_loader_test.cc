#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "taper/data/data.h"

namespace torch::data {
namespace {

using samplers::SequentialSampler;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Indices = std::vector<size_t>;

// Each example is its own index. `visit` runs first, on whichever thread loads it.
struct Numbers : Dataset<Numbers, size_t> {
  explicit Numbers(std::optional<size_t> count, std::function<void(size_t)> visit = nullptr)
      : count(count), visit(std::move(visit)) {}

  size_t get(size_t index) override {
    if (visit) visit(index);
    return index;
  }
  std::optional<size_t> size() const override { return count; }

  std::optional<size_t> count;
  std::function<void(size_t)> visit;
};

auto in_order(Numbers numbers, const DataLoaderOptions& options) {
  return make_data_loader<SequentialSampler>(std::move(numbers), options);
}

template <class Loader>
Indices epoch_of(Loader& loader) {
  Indices seen;
  for (const Indices& batch : loader) seen.insert(seen.end(), batch.begin(), batch.end());
  return seen;
}

Indices below(size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

class AnyWorkers : public testing::TestWithParam<size_t> {
 protected:
  DataLoaderOptions batches_of(size_t size) { return DataLoaderOptions(size).workers(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(DataLoader, AnyWorkers, testing::Values(0, 1, 3));

TEST_P(AnyWorkers, LastBatchHoldsTheRemainder) {
  auto loader = in_order(Numbers(5), batches_of(2));
  EXPECT_THAT(std::vector<Indices>(loader->begin(), loader->end()),
              ElementsAre(Indices{0, 1}, Indices{2, 3}, Indices{4}));
}

TEST_P(AnyWorkers, DropLastKeepsOnlyFullBatches) {
  EXPECT_EQ(epoch_of(*in_order(Numbers(11), batches_of(4).drop_last(true))), below(8));
  EXPECT_EQ(epoch_of(*in_order(Numbers(8), batches_of(4).drop_last(true))), below(8));
  EXPECT_EQ(epoch_of(*in_order(Numbers(3), batches_of(4).drop_last(true))), below(0));
}

TEST_P(AnyWorkers, LoopAfterBreakIsAWholeEpoch) {
  auto loader = in_order(Numbers(41), batches_of(2));
  for (int round = 0; round < 20; ++round) {
    EXPECT_THAT(*loader->begin(), ElementsAre(0, 1));
    EXPECT_EQ(epoch_of(*loader), below(41));
  }
}

TEST_P(AnyWorkers, ShufflesAnewEachEpochAndFollowsTheSeed) {
  manual_seed(3);
  auto loader = make_data_loader(Numbers(50), batches_of(8));
  const Indices first = epoch_of(*loader);
  EXPECT_THAT(first, testing::UnorderedElementsAreArray(below(50)));
  EXPECT_NE(epoch_of(*loader), first);
  manual_seed(3);
  EXPECT_EQ(epoch_of(*make_data_loader(Numbers(50), 5)), first);
}

TEST_P(AnyWorkers, ExceptionArrivesAfterTheEarlierBatches) {
  const auto fail_at_7 = [](size_t index) {
    if (index == 7) throw std::runtime_error("record 7 is unreadable");
  };
  auto loader = in_order(Numbers(40, fail_at_7), batches_of(3));
  Indices firsts;
  const auto loop = [&] {
    for (const Indices& batch : *loader) firsts.push_back(batch[0]);
  };
  EXPECT_THAT(loop, ThrowsMessage<std::exception>(HasSubstr("record 7")));
  EXPECT_THAT(firsts, ElementsAre(0, 3));
}

TEST_P(AnyWorkers, SamplersExceptionArrivesAfterTheEarlierBatches) {
  struct Flaky : SequentialSampler {
    using SequentialSampler::SequentialSampler;
    std::optional<Indices> next(size_t batch_size) override {
      if (index() == 3) throw std::runtime_error("no fourth request");
      return SequentialSampler::next(batch_size);
    }
  };
  auto loader = make_data_loader(Numbers(9), Flaky(9), batches_of(1));
  Indices firsts;
  const auto loop = [&] {
    for (const Indices& batch : *loader) firsts.push_back(batch[0]);
  };
  EXPECT_THAT(loop, ThrowsMessage<std::runtime_error>(HasSubstr("no fourth request")));
  EXPECT_THAT(firsts, ElementsAre(0, 1, 2));
}

TEST_P(AnyWorkers, MisusedIteratorsThrow) {
  auto loader = in_order(Numbers(1), batches_of(1));
  auto stale = loader->begin();
  auto current = loader->begin();
  EXPECT_THROW(*stale, c10::Error);
  EXPECT_TRUE(++current == loader->end());
  EXPECT_THROW(*current, c10::Error);
  EXPECT_THROW(++current, c10::Error);
  loader->join();
  EXPECT_THROW(loader->begin(), c10::Error);
}

TEST(DataLoader, WorkerExceptionKeepsTheOriginal) {
  auto loader = in_order(Numbers(1, [](size_t) { throw 42; }), DataLoaderOptions().workers(1));
  try {
    *loader->begin();
    FAIL() << "nothing was thrown";
  } catch (const WorkerException& error) {
    EXPECT_THROW(std::rethrow_exception(error.original_exception), int);
  }
}

TEST(DataLoader, OrderHoldsWhenALaterBatchIsReadyFirst) {
  std::promise<void> third_started;
  const auto hold_first = [&, gate = third_started.get_future().share()](size_t index) {
    if (index == 0) gate.wait();
    if (index == 2) third_started.set_value();
  };
  EXPECT_EQ(epoch_of(*in_order(Numbers(6, hold_first), DataLoaderOptions().workers(2))), below(6));
}

TEST(DataLoader, WithoutOrderingASlowBatchIsOvertaken) {
  std::promise<void> release;
  const auto hold_first = [gate = release.get_future().share()](size_t index) {
    if (index == 0) gate.wait();
  };
  auto loader =
      in_order(Numbers(2, hold_first), DataLoaderOptions().workers(2).enforce_ordering(false));
  auto batch = loader->begin();
  EXPECT_THAT(*batch, ElementsAre(1));
  release.set_value();
  EXPECT_THAT(*++batch, ElementsAre(0));
  EXPECT_TRUE(++batch == loader->end());
}

TEST(DataLoader, TimesOutOnAStuckWorker) {
  std::promise<void> release;
  auto loader = in_order(Numbers(1, [gate = release.get_future().share()](size_t) { gate.wait(); }),
                         DataLoaderOptions().workers(1).timeout(std::chrono::milliseconds(1)));
  EXPECT_THAT([&] { *loader->begin(); }, ThrowsMessage<c10::Error>(HasSubstr("Timeout")));
  release.set_value();
}

TEST(DataLoader, LongestTimeoutDoesNotOverflow) {
  const auto options = DataLoaderOptions().workers(1).timeout(std::chrono::milliseconds::max());
  EXPECT_EQ(epoch_of(*in_order(Numbers(20), options)), below(20));
}

TEST(DataLoader, MaxJobsBoundsHowFarItReadsAhead) {
  size_t loaded = 0;
  auto loader =
      in_order(Numbers(100, [&](size_t) { ++loaded; }), DataLoaderOptions().workers(1).max_jobs(3));
  *loader->begin();
  loader->join();
  EXPECT_LE(loaded, 1U + 3U);
}

TEST(DataLoader, RefusesOptionsThatItCannotHonour) {
  for (const DataLoaderOptions& options : std::vector<DataLoaderOptions>{
           DataLoaderOptions(0), DataLoaderOptions().workers(-1),
           DataLoaderOptions().workers(1).max_jobs(0),
           DataLoaderOptions().workers(1).timeout(std::chrono::milliseconds::min()),
           DataLoaderOptions().timeout(std::chrono::milliseconds(5))}) {
    EXPECT_THROW(in_order(Numbers(4), options), c10::ValueError);
  }
}

TEST(DataLoader, UnsizedDatasetNeedsASampler) {
  EXPECT_THROW(make_data_loader(Numbers(std::nullopt)), c10::Error);
  EXPECT_EQ(epoch_of(*make_data_loader(Numbers(std::nullopt), SequentialSampler(3), 2)), below(3));
}

TEST(Samplers, RandomOrderIsTheGeneratorsPermutation) {
  manual_seed(0);
  samplers::RandomSampler sampler(10, kInt);
  // torch.manual_seed(0); torch.randperm(10)
  EXPECT_EQ(sampler.next(7), (Indices{4, 1, 7, 5, 3, 9, 0}));
  EXPECT_EQ(sampler.index(), 7U);
  EXPECT_EQ(sampler.next(7), (Indices{8, 6, 2}));
  EXPECT_EQ(sampler.next(7), std::nullopt);
}

TEST(Samplers, ResetTakesANewSize) {
  SequentialSampler sequential(2);
  sequential.reset(4);
  EXPECT_EQ(sequential.next(9), below(4));
  samplers::RandomSampler random(2);
  random.reset(4);
  EXPECT_THAT(*random.next(9), testing::UnorderedElementsAreArray(below(4)));
}

}  // namespace
}  // namespace torch::data
