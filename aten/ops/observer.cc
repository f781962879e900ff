#include "taper/aten/ops/observer.h"

#include <algorithm>
#include <utility>

#include "taper/aten/ops/interception.h"

namespace at {
namespace {

thread_local std::shared_ptr<Observer> thread_observer;

const StorageImpl* storage_of(const Tensor& tensor) {
  return tensor.defined() ? tensor.impl().storage().unsafeGetStorageImpl() : nullptr;
}

}  // namespace

const std::shared_ptr<Observer>& observer() { return thread_observer; }

void set_observer(std::shared_ptr<Observer> observer) {
  interception.set(Interception::kObserver, observer != nullptr);
  thread_observer = std::move(observer);
}

ObservedScope::ObservedScope(Observer::Activity activity, std::string_view name,
                             ArrayRef<TensorList> inputs) {
  if (!interception.has(Interception::kObserver)) return;
  observer_ = thread_observer;
  for (const TensorList list : inputs) {
    for (const Tensor& tensor : list) known_.push_back(storage_of(tensor));
  }
  id_ = observer_->begin(activity, name, inputs);
}

ObservedScope::~ObservedScope() {
  if (observer_) observer_->end(id_, new_bytes_);
}

void ObservedScope::finish() const {
  if (observer_) observer_->wait_for_device();
}

void ObservedScope::note_results(TensorList results) {
  if (!observer_) return;
  std::sort(known_.begin(), known_.end());
  const StorageImpl* previous = nullptr;
  for (const Tensor& result : results) {
    const StorageImpl* storage = storage_of(result);
    // The pieces of a split follow one another.
    if (storage == std::exchange(previous, storage) || storage == nullptr) continue;
    if (!std::binary_search(known_.begin(), known_.end(), storage)) new_bytes_ += storage->nbytes;
  }
}

}  // namespace at
