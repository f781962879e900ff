#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/core/error.h"
#include "taper/data/bookmark.h"
#include "taper/data/data_loader_options.h"
#include "taper/data/iterator.h"
#include "taper/data/prefetcher.h"
#include "taper/data/samplers.h"

namespace torch::data {

/// What both kinds of loader share. Each loop over one is an epoch.
template <class Dataset, class Batch, class BatchRequest>
class DataLoaderBase {
 public:
  using BatchType = Batch;
  using BatchRequestType = BatchRequest;

  virtual ~DataLoaderBase() = default;

  /// Starts a whole epoch, also when the last one was left early, or resumes one that was loaded.
  Iterator<Batch> begin() {
    reset();
    return Iterator<Batch>(detail::EpochCursor(prefetcher_));
  }

  /// What an iterator equals once its epoch is over.
  Iterator<Batch> end() { return Iterator<Batch>(); }

  /// Stops the workers, as the destructor does.
  void join() { prefetcher_.join(); }

  /// The options in force.
  const FullDataLoaderOptions& options() const noexcept { return options_; }

 protected:
  DataLoaderBase(Dataset dataset, const DataLoaderOptions& options)
      : options_(options),
        datasets_(replicate(std::move(dataset), options_.workers)),
        prefetcher_(options_, [this] { return next_job(); }) {}

  /// Prepares for an epoch.
  virtual void reset() = 0;

  /// What to ask the dataset for next, or nothing once the epoch is over.
  virtual std::optional<BatchRequest> get_batch_request() = 0;

  FullDataLoaderOptions options_;
  std::vector<Dataset> datasets_;  // One for each worker, unless the dataset is stateful.
  detail::Prefetcher prefetcher_;  // Last, so that its workers end before their datasets.

 private:
  static std::vector<Dataset> replicate(Dataset dataset, [[maybe_unused]] size_t workers) {
    std::vector<Dataset> copies;
    if constexpr (!Dataset::is_stateful) {
      copies.reserve(workers);
      while (copies.size() + 1 < workers) copies.push_back(dataset);
    }
    copies.push_back(std::move(dataset));
    return copies;
  }

  detail::Prefetcher::Job next_job() {
    std::optional<BatchRequest> request = get_batch_request();
    detail::Prefetcher::Job job;
    if (!request) return job;
    if constexpr (std::is_same_v<BatchRequest, detail::Prefetcher::Indices>) {
      if (options_.workers > 0) job.indices = request;
    }
    job.load = [this, request = std::move(*request)](size_t worker) mutable {
      auto batch = datasets_[Dataset::is_stateful ? 0 : worker].get_batch(std::move(request));
      if constexpr (Dataset::is_stateful) {
        return batch ? std::make_shared<Batch>(std::move(*batch)) : nullptr;
      } else {
        return std::make_shared<Batch>(std::move(batch));
      }
    };
    return job;
  }
};

/// The batches of a dataset, in a sampler's order.
template <class Dataset, class Sampler>
class StatelessDataLoader : public DataLoaderBase<Dataset, typename Dataset::BatchType,
                                                  typename Sampler::BatchRequestType> {
 public:
  using super =
      DataLoaderBase<Dataset, typename Dataset::BatchType, typename Sampler::BatchRequestType>;
  using typename super::BatchRequestType;

  StatelessDataLoader(Dataset dataset, Sampler sampler, const DataLoaderOptions& options)
      : super(std::move(dataset), options), sampler_(std::move(sampler)) {}

  // A worker's request may point into the sampler, which goes before the base does.
  ~StatelessDataLoader() override { this->join(); }

  /// Saves its place, which may be within an epoch. After a `load`, the next loop has the batches
  /// that the saved one had yet to take.
  void save(serialize::OutputArchive& archive) const {
    bookmark_.save(archive, this->prefetcher_, this->datasets_[0].size());
    archive.write("sampler", serialize::detail::to_value(sampler_));
  }
  void load(serialize::InputArchive& archive) {
    detail::Bookmark bookmark(archive, this->datasets_[0].size());
    serialize::detail::read_part(archive, "sampler", sampler_);
    bookmark_ = std::move(bookmark);
    this->prefetcher_.end_epoch();
  }

 private:
  void reset() override {
    if (!bookmark_.resume()) sampler_.reset(std::nullopt);
  }

  std::optional<BatchRequestType> get_batch_request() override {
    if constexpr (std::is_same_v<BatchRequestType, detail::Prefetcher::Indices>) {
      if (auto request = bookmark_.next_request()) return request;
    }
    const FullDataLoaderOptions& options = this->options_;
    std::optional<BatchRequestType> request = sampler_.next(options.batch_size);
    if (request && options.drop_last && request->size() < options.batch_size) return std::nullopt;
    return request;
  }

  Sampler sampler_;
  detail::Bookmark bookmark_;
};

/// The batches of a stateful dataset, until it gives none. The workers all call that one dataset,
/// at once, so with more than one the order of the batches can vary.
template <class Dataset>
class StatefulDataLoader : public DataLoaderBase<Dataset, typename Dataset::BatchType::value_type,
                                                 typename Dataset::BatchRequestType> {
 public:
  using super = DataLoaderBase<Dataset, typename Dataset::BatchType::value_type,
                               typename Dataset::BatchRequestType>;
  using typename super::BatchRequestType;

  StatefulDataLoader(Dataset dataset, const DataLoaderOptions& options)
      : super(std::move(dataset), options) {
    TORCH_CHECK_VALUE(!options.drop_last(),
                      "DataLoader: drop_last needs a sampler, and a stateful dataset forms its own "
                      "batches; skip the short one in the dataset or in the loop");
  }

  /// Saves and loads the dataset's place.
  void save(serialize::OutputArchive& archive) const {
    TORCH_CHECK(
        this->options_.workers == 0 || !this->prefetcher_.is_in_epoch(),
        "DataLoader: its workers have taken batches from the stateful dataset that the loop "
        "has not had; save it between epochs, or give it workers(0)");
    this->datasets_[0].save(archive);
  }
  void load(serialize::InputArchive& archive) {
    this->prefetcher_.end_epoch();
    this->datasets_[0].load(archive);
  }

 private:
  void reset() override {
    // A job that is left from the last epoch would take a batch of the new one.
    this->prefetcher_.end_epoch();
    this->datasets_[0].reset();
  }

  std::optional<BatchRequestType> get_batch_request() override { return this->options_.batch_size; }
};

/// A loader of the batches that `sampler` requests.
template <class Dataset, class Sampler>
std::enable_if_t<!Dataset::is_stateful, std::unique_ptr<StatelessDataLoader<Dataset, Sampler>>>
make_data_loader(Dataset dataset, Sampler sampler, const DataLoaderOptions& options) {
  return std::make_unique<StatelessDataLoader<Dataset, Sampler>>(std::move(dataset),
                                                                 std::move(sampler), options);
}

/// A loader with a `Sampler` of the dataset's size.
template <class Sampler = samplers::RandomSampler, class Dataset>
std::enable_if_t<!Dataset::is_stateful && std::is_constructible_v<Sampler, size_t>,
                 std::unique_ptr<StatelessDataLoader<Dataset, Sampler>>>
make_data_loader(Dataset dataset, const DataLoaderOptions& options = {}) {
  const std::optional<size_t> size = dataset.size();
  TORCH_CHECK(size, "make_data_loader: the dataset has no size to build a sampler from; pass one");
  return make_data_loader(std::move(dataset), Sampler(*size), options);
}

/// A loader of a stateful dataset, which needs no sampler.
template <class Dataset, class = std::enable_if_t<Dataset::is_stateful>>
std::unique_ptr<StatefulDataLoader<Dataset>> make_data_loader(
    Dataset dataset, const DataLoaderOptions& options = {}) {
  return std::make_unique<StatefulDataLoader<Dataset>>(std::move(dataset), options);
}

}  // namespace torch::data
