#include "taper/aten/core/replay.h"

#include <utility>

namespace at {

Take::Take(Kind kind, DrawLog& log)
    : kind_(kind), log_(log), outer_(std::exchange(current(), this)) {}

Take::~Take() { current() = outer_; }

Take*& Take::current() {
  thread_local Take* take = nullptr;
  return take;
}

Take* Take::innermost_repeat() {
  Take* take = current();
  while (take && take->kind_ != kRepeat) take = take->outer_;
  return take;
}

Draw::Draw(Generator generator) : generator_(std::move(generator)) {
  Take* const repeat = Take::innermost_repeat();
  if (repeat) {
    TORCH_CHECK(repeat->position_ < repeat->log_.size(),
                "checkpoint: the function made more random draws when it ran again; it must do the "
                "same each time");
    generator_ = repeat->log_[repeat->position_++].clone();
  }
  lock_ = std::unique_lock(generator_.mutex());
  for (Take* take = Take::current(); take != repeat; take = take->outer_) {
    take->log_.push_back(generator_.clone());
  }
}

}  // namespace at
