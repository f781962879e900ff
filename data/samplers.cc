#include "taper/data/samplers.h"

#include <algorithm>
#include <numeric>

namespace torch::data {

void detail::throw_unsaved(const char* base) {
  TORCH_CHECK_NOT_IMPLEMENTED(false, base, ": to be saved and loaded, your subclass must override ",
                              "save(OutputArchive&) const and load(InputArchive&)");
}

size_t detail::read_position(const serialize::InputArchive& archive, const char* key, size_t first,
                             size_t last) {
  const auto position = archive.get<size_t>(key);
  if (position < first || position > last) {
    archive.fail(key, str("is ", position, " but must be from ", first, " to ", last));
  }
  return position;
}

size_t detail::read_or(const serialize::InputArchive& archive, const char* key, size_t absent) {
  return archive.contains(key) ? archive.get<size_t>(key) : absent;
}

namespace samplers {

void SequentialSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  index_ = 0;
}

std::optional<std::vector<size_t>> SequentialSampler::next(size_t batch_size) {
  if (index_ == size_) return std::nullopt;
  std::vector<size_t> indices(std::min(batch_size, size_ - index_));
  std::iota(indices.begin(), indices.end(), index_);
  index_ += indices.size();
  return indices;
}

void SequentialSampler::save(serialize::OutputArchive& archive) const {
  archive.write("size", size_);
  archive.write("index", index_);
}

void SequentialSampler::load(serialize::InputArchive& archive) {
  const size_t size = detail::read_or(archive, "size", size_);
  index_ = detail::read_position(archive, "index", 0, size);
  size_ = size;
}

// Drawing here as well as in reset() keeps a seeded program on LibTorch's random stream.
RandomSampler::RandomSampler(int64_t size, ScalarType index_dtype)
    : order_(at::randperm(size, index_dtype)) {}

void RandomSampler::reset(std::optional<size_t> new_size) {
  order_ = at::randperm(static_cast<int64_t>(new_size.value_or(order_.numel())), order_.options());
  index_ = 0;
}

std::optional<std::vector<size_t>> RandomSampler::next(size_t batch_size) {
  const size_t remaining = order_.numel() - index_;
  if (remaining == 0) return std::nullopt;
  const auto count = static_cast<int64_t>(std::min(batch_size, remaining));
  const Tensor chosen = order_.narrow(0, static_cast<int64_t>(index_), count).to(kLong);
  index_ += count;
  const int64_t* first = chosen.const_data_ptr<int64_t>();
  return std::vector<size_t>(first, first + count);
}

void RandomSampler::save(serialize::OutputArchive& archive) const {
  archive.write("indices", order_, /*is_buffer=*/true);
  archive.write("index", index_);
}

void RandomSampler::load(serialize::InputArchive& archive) {
  const auto order = archive.get<Tensor>("indices");
  const bool is_list = order.defined() && !order.is_encoded() && order.dim() == 1 &&
                       isIntegralType(order.scalar_type(), /*include_bool=*/false);
  if (!is_list || !std::get<0>(order.cpu().to(kLong).sort()).equal(at::arange(order.numel()))) {
    archive.fail("indices", "is not a permutation");
  }
  index_ = detail::read_position(archive, "index", 0, order.numel());
  order_ = order.cpu();
}

void StreamSampler::reset(std::optional<size_t> new_size) {
  epoch_size_ = new_size.value_or(epoch_size_);
  remaining_ = epoch_size_;
}

std::optional<BatchSize> StreamSampler::next(size_t batch_size) {
  if (remaining_ == 0) return std::nullopt;
  const size_t count = std::min(batch_size, remaining_);
  remaining_ -= count;
  return BatchSize(count);
}

void StreamSampler::save(serialize::OutputArchive& archive) const {
  archive.write("size", epoch_size_);
  archive.write("examples_retrieved_so_far", epoch_size_ - remaining_);
}

void StreamSampler::load(serialize::InputArchive& archive) {
  const size_t size = detail::read_or(archive, "size", epoch_size_);
  remaining_ = size - detail::read_position(archive, "examples_retrieved_so_far", 0, size);
  epoch_size_ = size;
}

}  // namespace samplers
}  // namespace torch::data
