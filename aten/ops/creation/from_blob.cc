#include "taper/aten/ops/creation/from_blob.h"

#include <memory>

#include "taper/aten/core/device_guard.h"
#include "taper/aten/ops/creation/shapes.h"

namespace at {
namespace {

constexpr const char* kOp = "from_blob";

using Deleter = std::function<void(void*)>;

DataPtr adopt(void* data, Deleter deleter, Device device) {
  struct Owner {
    void* data;
    Deleter deleter;
  };
  const auto release = [](void* context) {
    const std::unique_ptr<Owner> owner(static_cast<Owner*>(context));
    owner->deleter(owner->data);
  };
  return {data, new Owner{data, std::move(deleter)}, release, device};
}

}  // namespace

Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options) {
  return from_blob(data, sizes, Deleter(), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  return from_blob(data, sizes, strides, 0, Deleter(), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, Deleter deleter, TensorOptions options) {
  const MemoryFormat format = options.memory_format_opt().value_or(MemoryFormat::Contiguous);
  const Spec spec = shape::formatted(kOp, sizes, options.scalar_type(), format);
  return from_blob(data, sizes, spec.strides, 0, std::move(deleter),
                   options.memory_format(std::nullopt));
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, Deleter deleter,
                 TensorOptions options) {
  return from_blob(data, sizes, strides, 0, std::move(deleter), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, int64_t storage_offset,
                 Deleter deleter, TensorOptions options) {
  TORCH_CHECK(options.layout() == kStrided && !options.pinned_memory(), kOp,
              ": views the memory as it is, so it takes neither another layout nor pinned_memory");
  TORCH_CHECK(!options.has_memory_format(), kOp, ": takes strides or a memory format, not both");
  const Device device = resolve_device(options.device());
  const ScalarType dtype = options.scalar_type();
  int64_t bytes = 0;
  const int64_t extent = checked_extent(kOp, sizes, strides, storage_offset);
  TORCH_CHECK(!__builtin_mul_overflow(extent, elementSize(dtype), &bytes), kOp,
              ": Storage size calculation overflowed with sizes ", sizes, " and strides ", strides);

  const Storage storage(DataPtr(data, device), bytes);
  Tensor result = wrap_storage(storage, dtype, {sizes, strides, storage_offset});
  if (options.requires_grad()) result.set_requires_grad(true);
  // Ownership passes last, when no check can fail any more.
  if (deleter) storage.unsafeGetStorageImpl()->data = adopt(data, std::move(deleter), device);
  return result;
}

}  // namespace at
