#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "taper/aten/core/error.h"
#include "taper/data/data_loader_options.h"
#include "taper/data/iterator.h"
#include "taper/data/prefetcher.h"
#include "taper/data/samplers.h"

namespace torch::data {

/// The batches of a dataset, in a sampler's order. Each loop over it is one epoch.
template <class Dataset, class Sampler>
class StatelessDataLoader {
 public:
  using BatchType = typename Dataset::BatchType;
  using BatchRequestType = typename Sampler::BatchRequestType;

  StatelessDataLoader(Dataset dataset, Sampler sampler, const DataLoaderOptions& options)
      : options_(options),
        sampler_(std::move(sampler)),
        datasets_(replicate(std::move(dataset), options_.workers)),
        prefetcher_(options_, [this] { return next_job(); }) {}

  /// Starts a whole epoch, also when the last one was left early.
  Iterator<BatchType> begin() {
    sampler_.reset(std::nullopt);
    return Iterator<BatchType>(detail::EpochCursor(prefetcher_));
  }

  /// What an iterator equals once its epoch is over.
  Iterator<BatchType> end() { return Iterator<BatchType>(); }

  /// Stops the workers, as the destructor does.
  void join() { prefetcher_.join(); }

  /// The options in force.
  const FullDataLoaderOptions& options() const noexcept { return options_; }

 private:
  static std::vector<Dataset> replicate(Dataset dataset, size_t workers) {
    std::vector<Dataset> copies;
    copies.reserve(workers);
    while (copies.size() + 1 < workers) copies.push_back(dataset);
    copies.push_back(std::move(dataset));
    return copies;
  }

  detail::Prefetcher::Job next_job() {
    std::optional<BatchRequestType> request = sampler_.next(options_.batch_size);
    if (!request || (options_.drop_last && request->size() < options_.batch_size)) return nullptr;
    return [this, request = std::move(*request)](size_t worker) {
      return std::make_shared<BatchType>(datasets_[worker].get_batch(request));
    };
  }

  FullDataLoaderOptions options_;
  Sampler sampler_;
  std::vector<Dataset> datasets_;
  detail::Prefetcher prefetcher_;  // Last, so that its workers end before their datasets.
};

/// A loader of the batches that `sampler` requests.
template <class Dataset, class Sampler>
std::unique_ptr<StatelessDataLoader<Dataset, Sampler>> make_data_loader(
    Dataset dataset, Sampler sampler, const DataLoaderOptions& options) {
  return std::make_unique<StatelessDataLoader<Dataset, Sampler>>(std::move(dataset),
                                                                 std::move(sampler), options);
}

/// A loader with a `Sampler` of the dataset's size.
template <class Sampler = samplers::RandomSampler, class Dataset>
std::unique_ptr<StatelessDataLoader<Dataset, Sampler>> make_data_loader(
    Dataset dataset, const DataLoaderOptions& options = {}) {
  const std::optional<size_t> size = dataset.size();
  TORCH_CHECK(size, "make_data_loader: the dataset has no size to build a sampler from; pass one");
  return make_data_loader(std::move(dataset), Sampler(*size), options);
}

}  // namespace torch::data
