#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "taper/autograd/autograd.h"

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
};

/// Gives the indices below `size` in increasing order.
class SequentialSampler : public Sampler<> {
 public:
  explicit SequentialSampler(size_t size) : size_(size) {}

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;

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

  /// How many indices it has given in this epoch.
  size_t index() const noexcept { return index_; }

 private:
  Tensor order_;
  size_t index_ = 0;
};

}  // namespace torch::data::samplers
