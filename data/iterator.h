#pragma once

#include <cstddef>
#include <iterator>
#include <memory>

#include "taper/data/prefetcher.h"

namespace torch::data {
namespace detail {

/// A position in one epoch. It waits for the first batch only when asked about it.
class EpochCursor {
 public:
  /// The end of any epoch.
  EpochCursor() = default;

  /// Starts an epoch.
  explicit EpochCursor(Prefetcher& prefetcher);

  bool at_end();
  void* batch();
  void advance();

 private:
  Prefetcher* prefetcher_ = nullptr;
  size_t epoch_ = 0;
  bool fetched_ = true;
  Prefetcher::Batch batch_;
};

}  // namespace detail

/// A single pass over the batches of an epoch. Its copies share their position.
template <class Batch>
class Iterator {
 public:
  using difference_type = std::ptrdiff_t;
  using value_type = Batch;
  using pointer = Batch*;
  using reference = Batch&;
  using iterator_category = std::input_iterator_tag;

  explicit Iterator(const detail::EpochCursor& cursor = {})
      : cursor_(std::make_shared<detail::EpochCursor>(cursor)) {}

  Batch* operator->() const { return static_cast<Batch*>(cursor_->batch()); }
  Batch& operator*() const { return *operator->(); }

  Iterator& operator++() {
    cursor_->advance();
    return *this;
  }

  bool operator==(const Iterator& other) const {
    return cursor_ == other.cursor_ || (cursor_->at_end() && other.cursor_->at_end());
  }
  bool operator!=(const Iterator& other) const { return !(*this == other); }

 private:
  std::shared_ptr<detail::EpochCursor> cursor_;
};

}  // namespace torch::data
