#include "taper/data/distributed_samplers.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace torch::data::detail {

void check_rank(size_t rank, size_t num_replicas) {
  TORCH_CHECK_VALUE(rank < num_replicas, "DistributedSampler: rank is ", rank,
                    " but must be below num_replicas, which is ", num_replicas);
}

size_t shard_size(size_t size, size_t num_replicas, bool allow_duplicates) {
  return size / num_replicas + (allow_duplicates && size % num_replicas != 0 ? 1 : 0);
}

ShardSampler::ShardSampler(size_t size, size_t num_replicas, size_t rank, bool allow_duplicates,
                           bool shuffles)
    : DistributedSampler(size, num_replicas, rank, allow_duplicates), shuffles_(shuffles) {
  ShardSampler::reset();
}

void ShardSampler::reset(std::optional<size_t> new_size) {
  const size_t size = new_size.value_or(size_);
  const size_t share = shard_size(size, num_replicas_, allow_duplicates_);
  if (shuffles_) {
    // Examples that no replica gets are shuffled too, so that each epoch leaves out others.
    std::vector<size_t> order(std::max(size, share * num_replicas_));
    std::iota(order.begin(), order.end(), size_t{0});
    std::shuffle(order.begin(), order.end(), std::mt19937(epoch_));
    order_ = std::move(order);
  }
  shuffled_epoch_ = epoch_;
  size_ = size;
  index_ = rank_ * share;
  end_ = index_ + share;
}

std::optional<std::vector<size_t>> ShardSampler::next(size_t batch_size) {
  if (index_ == end_) return std::nullopt;
  std::vector<size_t> indices(std::min(batch_size, end_ - index_));
  for (size_t& index : indices) {
    index = (shuffles_ ? order_[index_] : index_) % size_;
    ++index_;
  }
  return indices;
}

void ShardSampler::save(serialize::OutputArchive& archive) const {
  archive.write("size", size_);
  archive.write("epoch_", epoch_);
  archive.write("shuffled_epoch", shuffled_epoch_);
  // The replicas keep in step, so any of them can load what one has saved.
  archive.write("taken", index_ - rank_ * local_sample_count());
  archive.write("num_replicas", num_replicas_);
}

void ShardSampler::load(serialize::InputArchive& archive) {
  if (read_or(archive, "num_replicas", num_replicas_) != num_replicas_) {
    archive.fail("num_replicas", str("differs from this sampler's ", num_replicas_));
  }
  const size_t size = read_or(archive, "size", size_);
  const size_t epoch = read_or(archive, "epoch_", epoch_);
  const size_t shuffled = read_or(archive, "shuffled_epoch", epoch);
  const size_t share = shard_size(size, num_replicas_, allow_duplicates_), first = rank_ * share;
  const size_t index = archive.contains("sample_index_")  // As LibTorch has it.
                           ? read_position(archive, "sample_index_", first, first + share)
                           : first + read_position(archive, "taken", 0, share);
  epoch_ = shuffled;
  ShardSampler::reset(size);
  epoch_ = epoch;
  index_ = index;
}

}  // namespace torch::data::detail
