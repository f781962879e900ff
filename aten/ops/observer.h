// How a profiler learns what runs on its thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "taper/aten/ops/tensor.h"

namespace at {

/// Is told when each activity on one thread begins and ends.
class Observer {
 public:
  enum class Activity : uint8_t { kOp, kBackward, kRegion };

  virtual ~Observer() = default;

  /// Returns a number for `end`.
  virtual size_t begin(Activity activity, std::string_view name, ArrayRef<TensorList> inputs) = 0;
  /// Is called before the end of an activity that has not failed.
  virtual void wait_for_device() const = 0;
  /// `new_bytes` is the memory of the results, less that of inputs. It must not throw.
  virtual void end(size_t id, size_t new_bytes) = 0;
};

/// The calling thread's observer, or null.
const std::shared_ptr<Observer>& observer();
void set_observer(std::shared_ptr<Observer> observer);

/// An activity that lasts for a scope. Without an observer it does nothing.
class ObservedScope {
 public:
  ObservedScope(Observer::Activity activity, std::string_view name,
                ArrayRef<TensorList> inputs = {});
  ~ObservedScope();
  ObservedScope(const ObservedScope&) = delete;
  ObservedScope& operator=(const ObservedScope&) = delete;

  void note_results(TensorList results);
  /// Says that it has not failed.
  void finish() const;

 private:
  std::shared_ptr<Observer> observer_;
  // These are only compared, so an activity may free its inputs.
  SmallVector<const StorageImpl*, 4> known_;
  size_t id_ = 0;
  size_t new_bytes_ = 0;
};

}  // namespace at

/// Names the rest of the scope in a profile.
#define RECORD_USER_SCOPE(name) \
  const ::at::ObservedScope taper_user_scope(::at::Observer::Activity::kRegion, name)
