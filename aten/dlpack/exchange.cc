#include "taper/aten/dlpack/exchange.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "taper/aten/core/device_guard.h"
#include "taper/aten/core/error.h"
#include "taper/aten/ops/creation/from_blob.h"

namespace at {
namespace {

constexpr const char* kImport = "fromDLPack";

/// What a consumer holds. The alias is its own, so that reshaping the original does not reach it.
template <class Managed>
struct Loan {
  Tensor alias;
  Managed managed{};
};

template <class Managed>
Managed* lend(const Tensor& src) {
  src.defined_impl("toDLPack");
  auto loan = std::make_unique<Loan<Managed>>(Loan<Managed>{alias_of(src)});
  toDLPackNonOwning(loan->alias, &loan->managed.dl_tensor);
  loan->managed.manager_ctx = loan.get();
  loan->managed.deleter = [](Managed* self) {
    delete static_cast<Loan<Managed>*>(self->manager_ctx);
  };
  if (src.numel() > 0) src.storage().unsafeGetStorageImpl()->allocator = nullptr;
  return &loan.release()->managed;
}

/// A `DLTensor` in Taper's terms.
struct Foreign {
  explicit Foreign(const DLTensor& src)
      : dtype(toScalarType(src.dtype)),
        device(dlDeviceToTorchDevice(src.device.device_type, src.device.device_id)),
        data(src.data ? static_cast<std::byte*>(src.data) + src.byte_offset : nullptr) {
    TORCH_CHECK(src.ndim >= 0 && src.ndim <= kMaxDims, kImport, ": a tensor cannot have ", src.ndim,
                " dimensions");
    TORCH_CHECK(src.ndim == 0 || src.shape != nullptr, kImport, ": the shape is null");
    sizes = IntArrayRef(src.shape, src.ndim);
    const bool is_empty = checked_numel(kImport, sizes) == 0;
    // Before DLPack 1.2, null strides stand for contiguous ones.
    strides = src.strides ? DimVector(src.strides, src.strides + src.ndim) : dense_strides(sizes);
    // A stride that is never taken is no reason to copy.
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (strides[d] < 0 && (is_empty || sizes[d] == 1)) strides[d] = 1;
    }
    if (is_empty) data = nullptr;
  }

  const char* why_needs_copy() const {
    if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; })) {
      return "has negative strides";
    }
    const bool is_aligned =
        reinterpret_cast<uintptr_t>(data) % elementSize(toRealValueType(dtype)) == 0;
    return is_aligned ? nullptr : "is not aligned for its dtype";
  }

  ScalarType dtype;
  Device device;
  std::byte* data;
  DimVector sizes, strides;
};

template <class Managed>
Tensor adopt(Managed* src, std::function<void(void*)> deleter) {
  const Foreign foreign(src->dl_tensor);
  const char* const obstacle = foreign.why_needs_copy();
  TORCH_CHECK(obstacle == nullptr, kImport, ": the array ", obstacle, "; use copy_from_dlpack");
  if (!deleter && src->deleter) deleter = [src](void* /*data*/) { src->deleter(src); };
  return from_blob(foreign.data, foreign.sizes, foreign.strides, std::move(deleter),
                   TensorOptions(foreign.device).dtype(foreign.dtype));
}

}  // namespace

void toDLPackNonOwning(const Tensor& src, DLTensor* out, bool /*read_only*/) {
  const char* op = "toDLPack";
  src.defined_impl(op);
  TORCH_CHECK(out != nullptr, op, ": the destination is null");
  TORCH_CHECK(!src.is_encoded(), op, ": DLPack has only strided tensors of plain numbers; convert ",
              "this ", src.toString(), " with ",
              src.is_quantized() ? "dequantize()" : "to_dense()");
  TORCH_CHECK(!src.is_conj(), op, ": the tensor has a lazy conjugate bit; use resolve_conj()");
  TORCH_CHECK(!src.is_neg(), op, ": the tensor has a lazy negative bit; use resolve_neg()");
  *out = {
      .data = src.data_ptr(),
      .device = torchDeviceToDLDevice(src.device()),
      .ndim = static_cast<int32_t>(src.dim()),
      .dtype = getDLDataType(src),
      .shape = const_cast<int64_t*>(src.sizes().data()),
      .strides = const_cast<int64_t*>(src.strides().data()),
      .byte_offset = 0,
  };
}

DLManagedTensor* toDLPack(const Tensor& src) { return lend<DLManagedTensor>(src); }

DLManagedTensorVersioned* toDLPackVersioned(const Tensor& src) {
  auto* const managed = lend<DLManagedTensorVersioned>(src);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  return managed;
}

DLManagedTensorVersioned* toDLPackVersionedReadOnly(const Tensor& src) {
  DLManagedTensorVersioned* const managed = toDLPackVersioned(src);
  managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

Tensor fromDLPack(DLManagedTensor* src, std::function<void(void*)> deleter) {
  TORCH_CHECK(src != nullptr, kImport, ": the tensor is null");
  return adopt(src, std::move(deleter));
}

Tensor fromDLPackVersioned(DLManagedTensorVersioned* src, std::function<void(void*)> deleter) {
  TORCH_CHECK(src != nullptr, kImport, ": the tensor is null");
  TORCH_CHECK(src->version.major == DLPACK_MAJOR_VERSION, kImport, ": the tensor is of DLPack ",
              src->version.major, ".x, and Taper reads ", DLPACK_MAJOR_VERSION, ".x");
  return adopt(src, std::move(deleter));
}

const char* why_dlpack_needs_copy(const DLTensor& src) { return Foreign(src).why_needs_copy(); }

// Bytes need no alignment, so it copies each element as a row of them. A dimension that runs
// backwards is read from its lowest address, and then flipped.
Tensor copy_from_dlpack(const DLTensor& src) {
  Foreign foreign(src);
  const auto itemsize = static_cast<int64_t>(elementSize(foreign.dtype));
  DimVector byte_sizes, byte_strides, backwards;
  for (size_t d = 0; d < foreign.sizes.size(); ++d) {
    // Leaving these out makes room for the row within the limit on dimensions.
    if (foreign.sizes[d] == 1) continue;
    const int64_t step = foreign.strides[d] < 0 ? -itemsize : itemsize;
    int64_t stride = 0, span = 0;
    TORCH_CHECK(!__builtin_mul_overflow(foreign.strides[d], step, &stride) &&
                    !__builtin_mul_overflow(stride, foreign.sizes[d] - 1, &span),
                kImport, ": the strides ", IntArrayRef(foreign.strides), " overflow");
    if (step < 0) {
      backwards.push_back(std::ssize(byte_sizes));
      if (foreign.data) foreign.data -= span;
    }
    byte_sizes.push_back(foreign.sizes[d]);
    byte_strides.push_back(stride);
  }
  byte_sizes.push_back(itemsize);
  byte_strides.push_back(1);

  const TensorOptions options(foreign.device);
  const Tensor bytes = from_blob(foreign.data, byte_sizes, byte_strides, options.dtype(kByte));
  const Tensor result = allocate({foreign.sizes, foreign.dtype}, bytes.device(), kImport);
  const Tensor rows = alias_as(result, kByte, {byte_sizes, dense_strides(byte_sizes)}, kImport);
  rows.copy_(backwards.empty() ? bytes : bytes.flip(backwards));
  return result;
}

Tensor maybeCopyTensor(const Tensor& data, std::optional<DLDevice> device,
                       std::optional<bool> copy) {
  const Device target =
      device ? resolve_device(dlDeviceToTorchDevice(device->device_type, device->device_id))
             : data.device();
  TORCH_CHECK_VALUE(target == data.device() || copy != false,
                    "toDLPack: cannot move a tensor from ", data.device(), " to ", target,
                    " without a copy");
  return data.to(target, data.scalar_type(), /*non_blocking=*/false, copy.value_or(false));
}

}  // namespace at
