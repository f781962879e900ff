// What the module `taper` lends to extensions, which therefore need not link to it.
#pragma once

#include <cstdint>
#include <optional>

#include "taper/aten/ops/tensor.h"

struct _object;  // PyObject

namespace taper::python {

/// Converts between one C++ type and its Python objects. Both functions need the GIL.
template <class T>
struct Conversion {
  /// Gives nothing for an object of another type.
  std::optional<T> (*load)(_object* object);
  /// Gives a new reference.
  _object* (*cast)(const T& value);
};

/// The contents of the capsule `kApiCapsule`.
struct Api : Conversion<at::Tensor>,
             Conversion<at::Scalar>,
             Conversion<at::ScalarType>,
             Conversion<at::Layout>,
             Conversion<at::MemoryFormat>,
             Conversion<at::QScheme>,
             Conversion<at::Device>,
             Conversion<at::Generator> {
  /// Sets the Python exception that stands for `error`.
  void (*raise)(const c10::Error& error);
};

/// The number counts the changes to `Api`.
inline constexpr const char* kApiCapsule = "taper._C._api_1";

}  // namespace taper::python
