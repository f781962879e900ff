#include "taper/data/bookmark.h"

#include <utility>
#include <vector>

namespace torch::data::detail {

Bookmark::Bookmark(const serialize::InputArchive& archive, std::optional<size_t> dataset_size)
    : resumes_(archive.get<bool>("is_in_epoch")),
      requests_(archive.get<std::deque<Prefetcher::Indices>>("pending")) {
  if (const auto saved = archive.get<std::optional<size_t>>("dataset_size");
      saved != dataset_size) {
    archive.fail("dataset_size", str("is ", saved, ", but this dataset has ", dataset_size));
  }
}

void Bookmark::save(serialize::OutputArchive& archive, const Prefetcher& prefetcher,
                    std::optional<size_t> dataset_size) const {
  std::vector<Prefetcher::Indices> pending = prefetcher.pending();
  pending.insert(pending.end(), requests_.begin(), requests_.end());
  archive.write("is_in_epoch", resumes_ || prefetcher.is_in_epoch());
  archive.write("pending", pending);
  archive.write("dataset_size", dataset_size);
}

bool Bookmark::resume() {
  if (!resumes_) requests_.clear();
  return std::exchange(resumes_, false);
}

std::optional<Prefetcher::Indices> Bookmark::next_request() {
  if (requests_.empty()) return std::nullopt;
  Prefetcher::Indices request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

}  // namespace torch::data::detail
