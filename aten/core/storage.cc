#include "taper/aten/core/storage.h"

#include "taper/aten/core/device_guard.h"
#include "taper/aten/core/error.h"

namespace c10 {

void Storage::reserve(size_t nbytes) const {
  if (nbytes <= impl_->nbytes) return;
  TORCH_CHECK(resizable(), "Trying to resize storage that is not resizable: it borrows ",
              impl_->nbytes, " bytes and ", nbytes, " are needed");
  const DeviceGuard guard(device());
  DataPtr grown = impl_->allocator->allocate(nbytes);
  impl_->allocator->copy_data(grown.get(), data(), impl_->nbytes);
  impl_->data = std::move(grown);
  impl_->nbytes = nbytes;
}

}  // namespace c10
