#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "taper/data/prefetcher.h"
#include "taper/serialize/serialize.h"

namespace torch::data::detail {

/// A loader's place in its epoch, apart from the sampler's: that is ahead by the batches that
/// workers have been asked for.
class Bookmark {
 public:
  Bookmark() = default;
  /// Reads one, which must be of a dataset of the same size.
  Bookmark(const serialize::InputArchive& archive, std::optional<size_t> dataset_size);

  void save(serialize::OutputArchive& archive, const Prefetcher& prefetcher,
            std::optional<size_t> dataset_size) const;

  /// Begins an epoch, and returns whether it is the one that was read.
  bool resume();
  /// The next of the requests that the sampler had made already.
  std::optional<Prefetcher::Indices> next_request();

 private:
  bool resumes_ = false;
  std::deque<Prefetcher::Indices> requests_;
};

}  // namespace torch::data::detail
