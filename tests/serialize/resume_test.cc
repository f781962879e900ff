// A run that is saved and resumed is the run that was never stopped, bit for bit.
#include <functional>
#include <memory>
#include <numeric>

#include "taper/tests/serialize/scratch.h"

namespace {

using namespace expectations;
using namespace scratch;
using torch::serialize::Checkpoint;
using Numbers = std::vector<size_t>;
namespace data = torch::data;
namespace nn = torch::nn;
namespace optim = torch::optim;

IN_EACH_FORMAT(Resume);

using MakeOptimizer = std::function<std::unique_ptr<optim::Optimizer>(std::vector<Tensor>)>;

template <class Optimizer, class Options>
MakeOptimizer with(Options options) {
  return [=](std::vector<Tensor> params) {
    return std::make_unique<Optimizer>(std::move(params), options);
  };
}

// Has every kind of state: weights, running means, moments, a rate, an order and dropout.
struct Training {
  explicit Training(const MakeOptimizer& make) : optimizer(make(net->parameters())) {
    checkpoint.add("net", net).add("optimizer", optimizer).add("schedule", schedule);
    checkpoint.add("sampler", sampler).add("generator", at::detail::getDefaultCPUGenerator());
    checkpoint.add("step", step);
  }

  void run_to(int last) {
    for (; step < last; ++step) {
      if (sampler.index() == 12) sampler.reset();
      const Numbers chosen = sampler.next(4).value();
      const Tensor x =
          counting({12, 2}).sin().to(torch::kFloat).index({longs({chosen.begin(), chosen.end()})});
      optimizer->step([&] {
        optimizer->zero_grad();
        Tensor loss = torch::mse_loss(net->forward(x), x);
        loss.backward();
        return loss;
      });
      schedule.step();
    }
  }

  nn::Sequential net{nn::Linear(2, 8), nn::BatchNorm1d(8), nn::Dropout(0.1), nn::Linear(8, 2)};
  std::unique_ptr<optim::Optimizer> optimizer;
  optim::SequentialLR schedule{
      *optimizer,
      {std::make_shared<optim::LinearLR>(*optimizer),
       std::make_shared<optim::CosineAnnealingWarmRestarts>(*optimizer, 3)},
      {3}};
  data::samplers::RandomSampler sampler{12};
  int step = 0;
  Checkpoint checkpoint;
};

TEST_P(Resume, EveryOptimizerGoesOnAsIfItHadNeverStopped) {
  for (const MakeOptimizer& make :
       {with<optim::SGD>(optim::SGDOptions(0.1).momentum(0.9).nesterov(true)),
        with<optim::Adam>(optim::AdamOptions(0.1).amsgrad(true).weight_decay(0.1)),
        with<optim::AdamW>(optim::AdamWOptions(0.1)),
        with<optim::RMSprop>(optim::RMSpropOptions(0.01).momentum(0.5).centered(true)),
        with<optim::Adagrad>(optim::AdagradOptions(0.1).lr_decay(0.1)),
        with<optim::LBFGS>(optim::LBFGSOptions(0.1).max_iter(2).history_size(3))}) {
    for (const int pause : {0, 2, 4}) {
      Training whole(make);
      whole.run_to(pause);
      torch::save(whole.checkpoint, file);
      whole.run_to(8);

      Training resumed(make);
      torch::load(resumed.checkpoint, file);
      EXPECT_EQ(resumed.step, pause);
      resumed.run_to(8);
      EXPECT_EQ(numbers_of(*resumed.net), numbers_of(*whole.net)) << pause;
    }
  }
}

TEST_P(Resume, SparseAdamKeepsItsMoments) {
  nn::Embedding table(nn::EmbeddingOptions(4, 2).sparse(true));
  const auto step = [&](optim::Optimizer& optimizer) {
    optimizer.zero_grad();
    table(longs({1, 3})).square().sum().backward();
    optimizer.step();
    return numbers_of(*table);
  };
  optim::SparseAdam first(table->parameters(), 0.1), second(table->parameters());
  step(first);
  torch::save(Checkpoint().add("table", table).add("optimizer", first), file);
  const Doubles expected = step(first);
  torch::load(Checkpoint().add("table", table).add("optimizer", second), file);
  EXPECT_EQ(step(second), expected);
}

TEST_P(Resume, CheckpointThatFailsInItsLastPartChangesNoPart) {
  const MakeOptimizer make = with<optim::Adam>(optim::AdamOptions(0.1));
  Training other(make), run(make);
  other.run_to(5);
  Tensor saved_late = leaf({1}), late;
  std::string note = "text";
  torch::save(other.checkpoint.add("late", saved_late).add("note", note), file);
  run.run_to(2);
  const std::string before = folder() / "before.pt", after = folder() / "after.pt";
  torch::save(run.checkpoint, before);

  double best = 0;
  EXPECT_ERROR(torch::load(Checkpoint(run.checkpoint).add("best", best), file),
               "'best' is missing");
  EXPECT_ERROR(torch::load(Checkpoint(run.checkpoint).add("late", late).add("note", best), file),
               "No such serialized number 'note'");
  EXPECT_FALSE(late.defined());
  torch::save(run.checkpoint, after);
  EXPECT_TRUE(bytes_of(after) == bytes_of(before));
}

TEST_P(Resume, TensorPartsAreLoadedInPlaceAndSeedsWhole) {
  std::vector<Tensor> saved = {doubles({1, 2}), doubles({3})}, one = {doubles({0, 0})};
  uint64_t seed = UINT64_MAX;
  torch::save(Checkpoint().add("list", saved).add("first", saved[0]).add("seed", seed), file);

  const Tensor base = torch::zeros(3);
  std::vector<Tensor> views = base.split(2);
  seed = 0;
  torch::load(Checkpoint().add("list", views).add("seed", seed), file);
  EXPECT_EQ(elements(base), (Doubles{1, 2, 3}));
  EXPECT_EQ(seed, UINT64_MAX);
  EXPECT_ERROR(torch::load(Checkpoint().add("list", one), file), "has 2 tensors, not 1");
  EXPECT_ERROR(torch::load(Checkpoint().add("first", views[1]), file), "size mismatch for 'first'");
}

TEST_P(Resume, OptimizerRefusesTheStateOfOtherParameters) {
  const Tensor x = leaf({1, 2});
  x.sum().backward();
  optim::Adam saved({x}, 0.5), longer({leaf({1, 2, 3})}), more({x, leaf({1})});
  optim::SGD another_kind({x}, 0.1);
  saved.step();
  torch::save(saved, file);
  EXPECT_ERROR(torch::load(longer, file),
               "'state.0.exp_avg' is CPUDoubleType[2] but its parameter");
  EXPECT_ERROR(torch::load(more, file), "has 1 parameters, and the optimizer's 2");
  EXPECT_ERROR(torch::load(another_kind, file), "'param_groups.0.momentum'");
  EXPECT_EQ(longer.param_groups()[0].options().get_lr(), 1e-3);
  EXPECT_EQ(another_kind.param_groups()[0].options().get_lr(), 0.1);
  EXPECT_TRUE(longer.state().empty());
}

TEST_P(Resume, PlateauSchedulerKeepsItsCount) {
  using Plateau = optim::ReduceLROnPlateauScheduler;
  optim::SGD optimizer({leaf({1})}, 1);
  Plateau first(optimizer, Plateau::min, 0.5, 2), second(optimizer, Plateau::min, 0.5, 2);
  for (const float metric : {1, 2, 2}) first.step(metric);
  torch::save(first, file);
  torch::load(second, file);
  second.step(2);
  EXPECT_EQ(second.get_last_lr(), Doubles{0.5});
}

TEST_P(Resume, SamplersKeepTheirPlace) {
  data::samplers::StreamSampler stream(10), other_stream(0);
  stream.next(7);
  torch::save(stream, file);
  torch::load(other_stream, file);
  EXPECT_EQ(other_stream.next(9).value().size(), 3);

  // One replica's file serves them all.
  using Shard = data::samplers::DistributedRandomSampler;
  Shard first(10, 2, 0), second(10, 2, 1), resumed(10, 2, 1), of_three(10, 3, 0);
  for (Shard* shard : {&first, &second}) {
    shard->set_epoch(4);
    shard->reset();
    shard->next(2);
  }
  torch::save(first, file);
  torch::load(resumed, file);
  EXPECT_EQ(resumed.next(9), second.next(9));
  EXPECT_ERROR(torch::load(of_three, file), "'num_replicas' differs");
}

struct Indices : data::datasets::Dataset<Indices, size_t> {
  size_t get(size_t index) override { return index; }
  std::optional<size_t> size() const override { return 20; }
};

struct Fives : data::datasets::ChunkDataReader<size_t> {
  using BatchType = ChunkType;

  Numbers read_chunk(size_t index) override {
    Numbers numbers(5);
    std::iota(numbers.begin(), numbers.end(), 5 * index);
    return numbers;
  }
  size_t chunk_count() override { return 6; }
  void reset() override {}
};

// The rest of an epoch and all of the next. It calls `save` after the batch `pause`.
template <class Loader>
std::vector<Numbers> two_epochs(Loader& loader, size_t pause, const std::function<void()>& save) {
  std::vector<Numbers> batches;
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const Numbers& batch : loader) {
      batches.push_back(batch);
      if (batches.size() == pause) save();
    }
  }
  batches.erase(batches.begin(), batches.begin() + static_cast<ptrdiff_t>(pause));
  return batches;
}

TEST_P(Resume, LoaderGoesOnWithinItsEpochWhateverItsWorkersHadTaken) {
  for (const size_t workers : {0, 3}) {
    for (const size_t pause : {1, 6, 7}) {
      const auto options = data::DataLoaderOptions(3).workers(workers);
      auto first = data::make_data_loader(Indices(), options);
      const auto& generator = at::detail::getDefaultCPUGenerator();
      const auto expected = two_epochs(*first, pause, [&] {
        torch::save(Checkpoint().add("loader", first).add("generator", generator), file);
      });
      auto second = data::make_data_loader(Indices(), 3);
      torch::load(Checkpoint().add("loader", second).add("generator", generator), file);
      EXPECT_EQ(two_epochs(*second, 0, nullptr), expected) << workers << ' ' << pause;
    }
  }
}

TEST_P(Resume, ChunkDatasetGoesOnWithinItsChunk) {
  using Random = data::samplers::RandomSampler;
  const auto make = [](size_t workers) {
    auto chunks = data::datasets::make_shared_dataset<data::datasets::ChunkDataset<Fives>>(
        Fives(), Random(0), Random(0), data::datasets::ChunkDatasetOptions(2, 4));
    const data::transforms::BatchLambda<Numbers, Numbers> same([](Numbers batch) { return batch; });
    return data::make_data_loader(chunks.map(same), data::DataLoaderOptions(4).workers(workers));
  };
  const auto& generator = at::detail::getDefaultCPUGenerator();
  for (const size_t pause : {1, 5, 8}) {
    const auto first = make(0), second = make(0);
    const auto expected = two_epochs(*first, pause, [&] {
      torch::save(Checkpoint().add("loader", first).add("generator", generator), file);
    });
    torch::load(Checkpoint().add("loader", second).add("generator", generator), file);
    EXPECT_EQ(two_epochs(*second, 0, nullptr), expected) << pause;
  }
  const auto threaded = make(1);
  two_epochs(*threaded, 1,
             [&] { EXPECT_ERROR(torch::save(threaded, file), "give it workers(0)"); });
}

TEST(Generator, StateHoldsTheSpareNormalAndIsChecked) {
  const at::Generator generator = at::detail::createCPUGenerator(3);
  torch::randn(1, generator);
  const Tensor state = generator.get_state(), expected = torch::randn(3, generator);
  generator.set_state(state);
  EXPECT_TRUE(identical(torch::randn(3, generator), expected));
  EXPECT_THROW(generator.set_state(state.slice(0, 1)), c10::Error);
  EXPECT_THROW(generator.set_state(torch::full_like(state, 255)), c10::Error);
}

}  // namespace
