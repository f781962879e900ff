#include "taper/data/iterator.h"

#include "taper/aten/core/error.h"

namespace torch::data::detail {

EpochCursor::EpochCursor(Prefetcher& prefetcher)
    : prefetcher_(&prefetcher), epoch_(prefetcher.start_epoch()), fetched_(false) {}

bool EpochCursor::at_end() {
  if (!fetched_) {
    batch_ = prefetcher_->next(epoch_);
    fetched_ = true;
  }
  return batch_ == nullptr;
}

void* EpochCursor::batch() {
  TORCH_CHECK(!at_end(), "DataLoader: attempted to dereference iterator that was past the end");
  return batch_.get();
}

void EpochCursor::advance() {
  TORCH_CHECK(!at_end(), "DataLoader: attempted to increment iterator past the end");
  batch_ = prefetcher_->next(epoch_);
}

}  // namespace torch::data::detail
