#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "taper/autograd/autograd.h"
#include "taper/serialize/serialize.h"

namespace torch::data::detail {

/// Throws for a subclass of `base` that has no `save` and `load`.
[[noreturn]] void throw_unsaved(const char* base);

/// The number under `key`, which must be from `first` to `last`.
size_t read_position(const serialize::InputArchive& archive, const char* key, size_t first,
                     size_t last);

/// The number under `key`, or `absent` for one that LibTorch does not save.
size_t read_or(const serialize::InputArchive& archive, const char* key, size_t absent);

}  // namespace torch::data::detail

namespace torch::data::samplers {

/// Chooses the examples of each batch.
template <class BatchRequest = std::vector<size_t>>
class Sampler {
 public:
  using BatchRequestType = BatchRequest;

  virtual ~Sampler() = default;

  /// Starts an epoch, over `new_size` examples if that is given.
  virtual void reset(std::optional<size_t> new_size) = 0;

  /// The next request, for at most `batch_size` examples, or nothing once the epoch is over.
  virtual std::optional<BatchRequest> next(size_t batch_size) = 0;

  /// Saves and loads its place in the epoch. These throw unless they are overridden.
  virtual void save(serialize::OutputArchive& /*archive*/) const {
    detail::throw_unsaved("Sampler");
  }
  virtual void load(serialize::InputArchive& /*archive*/) { detail::throw_unsaved("Sampler"); }
};

/// Gives the indices below `size` in increasing order.
class SequentialSampler : public Sampler<> {
 public:
  explicit SequentialSampler(size_t size) : size_(size) {}

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

  /// How many indices it has given in this epoch.
  size_t index() const noexcept { return index_; }

 private:
  size_t size_;
  size_t index_ = 0;
};

/// Gives the indices below `size` in an order that `randperm` draws for each epoch.
class RandomSampler : public Sampler<> {
 public:
  explicit RandomSampler(int64_t size, ScalarType index_dtype = kLong);

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

  /// How many indices it has given in this epoch.
  size_t index() const noexcept { return index_; }

 private:
  Tensor order_;
  size_t index_ = 0;
};

/// The base of a request that is not a list of indices.
struct CustomBatchRequest {
  virtual ~CustomBatchRequest() = default;

  /// How many examples it asks for.
  virtual size_t size() const = 0;
};

/// A request for the next few examples. It converts to their number.
struct BatchSize : CustomBatchRequest {
  explicit BatchSize(size_t size) : size_(size) {}

  size_t size() const noexcept override { return size_; }
  operator size_t() const noexcept { return size_; }

  size_t size_;
};

/// Asks a `StreamDataset` for `epoch_size` examples in each epoch.
class StreamSampler : public Sampler<BatchSize> {
 public:
  explicit StreamSampler(size_t epoch_size) : epoch_size_(epoch_size), remaining_(epoch_size) {}

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<BatchSize> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

 private:
  size_t epoch_size_;
  size_t remaining_;
};

}  // namespace torch::data::samplers
