#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "taper/data/dataset.h"

namespace torch::data::datasets {

/// A handle to a dataset that is not to be copied. A loader's workers all call it, at once.
template <class Underlying>
class SharedBatchDataset
    : public BatchDataset<SharedBatchDataset<Underlying>, typename Underlying::BatchType,
                          typename Underlying::BatchRequestType> {
 public:
  using BatchType = typename Underlying::BatchType;
  using BatchRequestType = typename Underlying::BatchRequestType;

  SharedBatchDataset(std::shared_ptr<Underlying> dataset) : dataset_(std::move(dataset)) {}

  BatchType get_batch(BatchRequestType request) override {
    return get().get_batch(std::move(request));
  }

  std::optional<size_t> size() const override { return get().size(); }

  /// Starts an epoch of a stateful dataset.
  void reset() { get().reset(); }

  /// Saves and loads the position of a stateful dataset.
  void save(serialize::OutputArchive& archive) const { get().save(archive); }
  void load(serialize::InputArchive& archive) { get().load(archive); }

  /// The dataset that is shared.
  Underlying& operator*() { return get(); }
  const Underlying& operator*() const { return get(); }
  Underlying* operator->() { return &get(); }
  const Underlying* operator->() const { return &get(); }

 private:
  Underlying& get() const {
    TORCH_CHECK(dataset_, "SharedBatchDataset: it holds no dataset, or has been moved from");
    return *dataset_;
  }

  std::shared_ptr<Underlying> dataset_;
};

/// A handle to a new `Underlying(args...)`.
template <class Underlying, class... Args>
SharedBatchDataset<Underlying> make_shared_dataset(Args&&... args) {
  return std::make_shared<Underlying>(std::forward<Args>(args)...);
}

}  // namespace torch::data::datasets
