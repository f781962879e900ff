#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "taper/data/samplers.h"

namespace torch::data {
namespace detail {

/// Throws unless `rank` is one of `num_replicas`.
void check_rank(size_t rank, size_t num_replicas);

/// How many of `size` examples each replica gets.
size_t shard_size(size_t size, size_t num_replicas, bool allow_duplicates);

}  // namespace detail

namespace samplers {

/// Samples the share of replica `rank`. To make the shares equal, it repeats a few examples, or
/// leaves a few out if not `allow_duplicates`.
template <class BatchRequest = std::vector<size_t>>
class DistributedSampler : public Sampler<BatchRequest> {
 public:
  DistributedSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                     bool allow_duplicates = true)
      : size_(size), num_replicas_(num_replicas), rank_(rank), allow_duplicates_(allow_duplicates) {
    detail::check_rank(rank, num_replicas);
  }

  /// Sets the seed of the next shuffle, which all replicas must agree on.
  void set_epoch(size_t epoch) { epoch_ = epoch; }
  size_t epoch() const { return epoch_; }

 protected:
  /// How many examples each replica gets.
  size_t local_sample_count() const {
    return detail::shard_size(size_, num_replicas_, allow_duplicates_);
  }

  size_t size_;
  size_t num_replicas_;
  size_t rank_;
  size_t epoch_ = 0;
  bool allow_duplicates_;
};

}  // namespace samplers

namespace detail {

/// Gives one replica's stretch of an order that all replicas share.
class ShardSampler : public samplers::DistributedSampler<> {
 public:
  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

  /// Its position in the shared order.
  size_t index() const noexcept { return index_; }

 protected:
  ShardSampler(size_t size, size_t num_replicas, size_t rank, bool allow_duplicates, bool shuffles);

 private:
  bool shuffles_;
  size_t shuffled_epoch_ = 0;  // `set_epoch` may since have named the next.
  std::vector<size_t> order_;  // Empty unless it shuffles.
  size_t index_ = 0;
  size_t end_ = 0;
};

}  // namespace detail

namespace samplers {

/// Gives a replica consecutive indices.
class DistributedSequentialSampler : public detail::ShardSampler {
 public:
  DistributedSequentialSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                               bool allow_duplicates = true)
      : ShardSampler(size, num_replicas, rank, allow_duplicates, /*shuffles=*/false) {}
};

/// Gives a replica its part of a shuffle that depends only on `epoch()`.
class DistributedRandomSampler : public detail::ShardSampler {
 public:
  DistributedRandomSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                           bool allow_duplicates = true)
      : ShardSampler(size, num_replicas, rank, allow_duplicates, /*shuffles=*/true) {}
};

}  // namespace samplers
}  // namespace torch::data
