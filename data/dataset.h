#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/data/example.h"
#include "taper/data/samplers.h"

namespace torch::data {
namespace detail {

/// How `Source` gives a `Batch`: a stateful dataset may give none.
template <class Source, class Batch>
using BatchFrom = std::conditional_t<Source::is_stateful, std::optional<Batch>, Batch>;

}  // namespace detail

namespace datasets {

template <class Source, class Transform>
class MapDataset;

/// A source of whole batches. `Self` is the deriving class.
template <class Self, class Batch = std::vector<Example<>>, class BatchRequest = ArrayRef<size_t>>
class BatchDataset {
 public:
  using SelfType = Self;
  using BatchType = Batch;
  using BatchRequestType = BatchRequest;

  /// Whether the dataset ends each epoch itself, by giving an empty optional.
  static constexpr bool is_stateful = c10::detail::kIsOptional<Batch>;

  virtual ~BatchDataset() = default;

  /// The batch that `request`, usually a list of indices, describes.
  virtual Batch get_batch(BatchRequest request) = 0;

  /// The number of examples, if it is known.
  virtual std::optional<size_t> size() const = 0;

  /// A copy of this dataset whose batches pass through `transform`.
  template <class Transform>
  MapDataset<Self, Transform> map(Transform transform) & {
    return {static_cast<Self&>(*this), std::move(transform)};
  }

  /// This dataset, with its batches passing through `transform`.
  template <class Transform>
  MapDataset<Self, Transform> map(Transform transform) && {
    return {std::move(static_cast<Self&>(*this)), std::move(transform)};
  }
};

/// A source of single examples, whose batches are vectors of them. `Self` is the deriving class.
template <class Self, class SingleExample = Example<>>
class Dataset : public BatchDataset<Self, std::vector<SingleExample>> {
 public:
  using ExampleType = SingleExample;

  /// The example at `index`.
  virtual ExampleType get(size_t index) = 0;

  std::vector<ExampleType> get_batch(ArrayRef<size_t> indices) override {
    std::vector<ExampleType> batch;
    batch.reserve(indices.size());
    for (size_t index : indices) batch.push_back(get(index));
    return batch;
  }
};

/// A source that is asked only for a number of examples, as a `StreamSampler` does.
template <class Self, class Batch = std::vector<Example<>>>
using StreamDataset = BatchDataset<Self, Batch, size_t>;

/// A source that keeps its own position, and gives no batch once its epoch is over.
template <class Self, class Batch = std::vector<Example<>>, class BatchRequest = size_t>
class StatefulDataset : public BatchDataset<Self, std::optional<Batch>, BatchRequest> {
 public:
  /// Starts an epoch.
  virtual void reset() = 0;

  /// Saves and loads its position. These throw unless they are overridden.
  virtual void save(serialize::OutputArchive& /*archive*/) const {
    detail::throw_unsaved("StatefulDataset");
  }
  virtual void load(serialize::InputArchive& /*archive*/) {
    detail::throw_unsaved("StatefulDataset");
  }
};

/// The batches of `Source`, each passed through `Transform`.
template <class Source, class Transform>
class MapDataset
    : public BatchDataset<MapDataset<Source, Transform>,
                          detail::BatchFrom<Source, typename Transform::OutputBatchType>,
                          typename Source::BatchRequestType> {
  static_assert(std::is_same_v<typename Source::BatchType,
                               detail::BatchFrom<Source, typename Transform::InputBatchType>>,
                "map: the transform must take the dataset's batch type; transforms of single "
                "examples go before Stack");

 public:
  using DatasetType = Source;
  using TransformType = Transform;
  using BatchRequestType = typename Source::BatchRequestType;
  using OutputBatchType = detail::BatchFrom<Source, typename Transform::OutputBatchType>;

  MapDataset(Source dataset, Transform transform)
      : dataset_(std::move(dataset)), transform_(std::move(transform)) {}

  OutputBatchType get_batch(BatchRequestType request) override {
    auto batch = dataset_.get_batch(std::move(request));
    if constexpr (Source::is_stateful) {
      if (!batch) return std::nullopt;
      return transform_.apply_batch(std::move(*batch));
    } else {
      return transform_.apply_batch(std::move(batch));
    }
  }

  std::optional<size_t> size() const override { return dataset_.size(); }

  /// Starts an epoch of a stateful dataset.
  void reset() { dataset_.reset(); }

  /// The dataset before the transform.
  const Source& dataset() const noexcept { return dataset_; }

  /// What is applied to each batch.
  const Transform& transform() const noexcept { return transform_; }

  /// Saves and loads the position of a stateful dataset.
  void save(serialize::OutputArchive& archive) const { dataset_.save(archive); }
  void load(serialize::InputArchive& archive) { dataset_.load(archive); }

 private:
  Source dataset_;
  Transform transform_;
};

/// `dataset`, with its batches passing through `transform`.
template <class Source, class Transform>
MapDataset<Source, Transform> map(Source dataset, Transform transform) {
  return {std::move(dataset), std::move(transform)};
}

/// The slices of a tensor along its first dimension.
struct TensorDataset : Dataset<TensorDataset, TensorExample> {
  explicit TensorDataset(Tensor examples);

  /// Stacks `examples`, which must have equal sizes.
  explicit TensorDataset(const std::vector<Tensor>& examples);

  TensorExample get(size_t index) override;
  std::optional<size_t> size() const override;

  Tensor tensor;
};

}  // namespace datasets

using datasets::BatchDataset;
using datasets::Dataset;

}  // namespace torch::data
