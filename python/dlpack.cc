// DLPack's capsules. taper/_dlpack.py has the rest of the protocol.

#include <type_traits>
#include <utility>

#include "taper/aten/core/stream.h"
#include "taper/aten/dlpack/exchange.h"
#include "taper/python/gil.h"
#include "taper/python/module.h"

namespace taper::python {
namespace {

using DevicePair = std::pair<int32_t, int32_t>;

template <class Managed>
constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

/// Returns `body()`, and turns its errors into the BufferError that the protocol asks for.
template <class Body>
auto or_buffer_error(const Body& body) {
  try {
    return body();
  } catch (const c10::Error& error) {
    throw py::buffer_error(error.what());
  }
}

/// The contents of `capsule`, or null if it holds something else or has been consumed.
template <class Managed>
Managed* contents_of(py::handle capsule) {
  const char* const name = DLPackTraits<Managed>::capsule;
  if (!PyCapsule_IsValid(capsule.ptr(), name)) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), name));
}

template <class Managed>
py::object capsule_of(const Tensor& tensor, bool is_copy) {
  Managed* const managed = DLPackTraits<Managed>::toDLPack(tensor);
  if constexpr (kIsVersioned<Managed>) {
    if (is_copy) managed->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  }
  return checked(PyCapsule_New(managed, DLPackTraits<Managed>::capsule, [](PyObject* capsule) {
    if (Managed* const unconsumed = contents_of<Managed>(capsule)) unconsumed->deleter(unconsumed);
  }));
}

py::object to_capsule(const Tensor& tensor, bool is_versioned, std::optional<DevicePair> place,
                      std::optional<bool> copy, bool waits) {
  return or_buffer_error([&] {
    std::optional<DLDevice> device;
    if (place) device = {static_cast<DLDeviceType>(place->first), place->second};
    const Tensor exported = without_gil([&] {
      Tensor result = maybeCopyTensor(tensor, device, copy);
      // Work that has finished is in order with any stream of the consumer's.
      if (waits && result.is_cuda()) current_stream(result.device()).synchronize();
      return result;
    });
    const bool is_copy = !exported.is_same(tensor);
    return is_versioned ? capsule_of<DLManagedTensorVersioned>(exported, is_copy)
                        : capsule_of<DLManagedTensor>(exported, is_copy);
  });
}

template <class Managed>
Tensor consume(py::handle capsule, Managed* managed, std::optional<bool> copy) {
  const char* obstacle = nullptr;
  if constexpr (kIsVersioned<Managed>) {
    // With another major version, the fields after the deleter may be anything.
    TORCH_CHECK(managed->version.major == DLPACK_MAJOR_VERSION, "from_dlpack: the array is of ",
                "DLPack ", managed->version.major, ".x, which Taper cannot read");
    if (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) obstacle = "is read-only";
  }
  if (!obstacle) obstacle = why_dlpack_needs_copy(managed->dl_tensor);
  TORCH_CHECK(!obstacle || copy != false, "from_dlpack: the array ", obstacle,
              ", so a tensor cannot share its memory; allow a copy");

  const bool copies = obstacle || copy == true;
  Tensor tensor = copies ? copy_from_dlpack(managed->dl_tensor)
                         : DLPackTraits<Managed>::fromDLPack(managed, {});
  PyCapsule_SetName(capsule.ptr(), DLPackTraits<Managed>::used);
  if (copies && managed->deleter) {
    if (tensor.is_cuda()) current_stream(tensor.device()).synchronize();
    managed->deleter(managed);
  }
  return tensor;
}

Tensor from_capsule(py::handle capsule, std::optional<bool> copy) {
  if (auto* const managed = contents_of<DLManagedTensorVersioned>(capsule)) {
    return or_buffer_error([&] { return consume(capsule, managed, copy); });
  }
  if (auto* const managed = contents_of<DLManagedTensor>(capsule)) {
    return or_buffer_error([&] { return consume(capsule, managed, copy); });
  }
  TORCH_CHECK_TYPE(PyCapsule_CheckExact(capsule.ptr()), "from_dlpack: takes an object that has ",
                   "__dlpack__, or a capsule, not ", type_name(capsule));
  throw c10::ValueError("from_dlpack: the capsule has been consumed, or is not DLPack's");
}

DevicePair dlpack_device(const Tensor& tensor) {
  const DLDevice device = or_buffer_error([&] { return torchDeviceToDLDevice(tensor.device()); });
  return {device.device_type, device.device_id};
}

}  // namespace

void define_dlpack(py::module_& module) {
  module.def("_to_capsule", to_capsule);
  module.def("_from_capsule", from_capsule);
  module.def("_dlpack_device", dlpack_device);
  module.attr("_dlpack_version") = py::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
}

}  // namespace taper::python
