// Shares memory with other libraries through DLPack. See docs/python.md.
#pragma once

#include <functional>
#include <optional>

#include "taper/aten/dlpack/types.h"

namespace at {

/// Lends the memory of a strided tensor, without its history, until the caller runs the result's
/// deleter. That memory must not move, so its storage can never grow again.
///
/// DLPack cannot express a lazy conjugate or negative bit, so these throw if `src` has one.
DLManagedTensor* toDLPack(const Tensor& src);
DLManagedTensorVersioned* toDLPackVersioned(const Tensor& src);
/// The same, with the flag that forbids writes.
DLManagedTensorVersioned* toDLPackVersionedReadOnly(const Tensor& src);

/// Describes `src` for as long as it lives and keeps its shape. A `DLTensor` has no flags, so
/// `read_only` changes nothing.
void toDLPackNonOwning(const Tensor& src, DLTensor* out, bool read_only = false);

/// Adopts the memory of `src`. The last tensor over it runs `deleter(data)` if there is one, and
/// otherwise the deleter of `src`. If these throw, `src` is still the caller's.
///
/// No tensor is read-only, so it is for the caller not to write to memory that has that flag.
Tensor fromDLPack(DLManagedTensor* src, std::function<void(void*)> deleter = {});
Tensor fromDLPackVersioned(DLManagedTensorVersioned* src, std::function<void(void*)> deleter = {});

/// Why no tensor can view `src`, as in "has negative strides", or null if one can.
const char* why_dlpack_needs_copy(const DLTensor& src);

/// Copies `src` into a new contiguous tensor, whatever its strides and alignment.
Tensor copy_from_dlpack(const DLTensor& src);

/// Applies the `dl_device` and `copy` arguments of Python's `__dlpack__`.
Tensor maybeCopyTensor(const Tensor& data, std::optional<DLDevice> device,
                       std::optional<bool> copy);

/// The functions, and the names of Python's capsules, for one of DLPack's two managed types.
template <class Managed>
struct DLPackTraits {};

template <>
struct DLPackTraits<DLManagedTensor> {
  static constexpr const char* capsule = "dltensor";
  static constexpr const char* used = "used_dltensor";
  static constexpr auto toDLPack = at::toDLPack;
  static constexpr auto fromDLPack = at::fromDLPack;
};

template <>
struct DLPackTraits<DLManagedTensorVersioned> {
  static constexpr const char* capsule = "dltensor_versioned";
  static constexpr const char* used = "used_dltensor_versioned";
  static constexpr auto toDLPack = at::toDLPackVersioned;
  static constexpr auto fromDLPack = at::fromDLPackVersioned;
};

}  // namespace at
