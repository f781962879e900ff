// Lets pybind11 pass Taper's tensors, values and errors. See docs/python.md. It declares nothing in
// a program that is built without the headers of Python and pybind11.
#pragma once

#if __has_include(<Python.h>) && __has_include(<pybind11/pybind11.h>)

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "taper/python/api.h"

namespace py = pybind11;

// Each extension has its own copy of these, as it has of pybind11's.
#pragma GCC visibility push(hidden)
namespace taper::python {

inline const Api& api();

/// Makes this extension's functions raise Taper's errors as Python's exceptions.
// PyTorch's errors have the same type names, which is all that `catch` compares. A local translator
// runs before any of PyTorch's, and never sees what PyTorch's functions throw.
inline bool translate_errors() {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(std::move(thrown));
    } catch (const c10::Error& error) {
      api().raise(error);
    }
  });
  return true;
}

// The GIL guards this. The guard of a function's static could deadlock with it.
inline const Api* api_in_use = nullptr;

inline void use_api(const Api& api) {
  api_in_use = &api;
  translate_errors();
}

/// Imports `taper` on first use.
inline const Api& api() {
  if (api_in_use == nullptr) {
    const void* const imported = PyCapsule_Import(kApiCapsule, /*no_block=*/0);
    if (imported == nullptr) throw py::error_already_set();
    use_api(*static_cast<const Api*>(imported));
  }
  return *api_in_use;
}

#ifdef TORCH_EXTENSION_NAME
// A function may throw before any has converted a tensor.
inline const bool kTranslatesErrors =
    Py_IsInitialized() && PyGILState_Check() && translate_errors();
#endif

/// A pybind11 caster through `Api`.
template <class T>
class Caster {
 public:
  bool load(py::handle source, bool /*convert*/) {
    value_ = conversion().load(source.ptr());
    return value_.has_value();
  }
  static py::handle cast(const T& value, py::return_value_policy, py::handle /*parent*/) {
    return conversion().cast(value);
  }

  template <class U>
  using cast_op_type = py::detail::movable_cast_op_type<U>;
  operator T*() { return &*value_; }
  operator T&() { return *value_; }
  operator T&&() && { return std::move(*value_); }

 private:
  static const Conversion<T>& conversion() { return api(); }

  std::optional<T> value_;
};

}  // namespace taper::python
#pragma GCC visibility pop

namespace PYBIND11_NAMESPACE {
namespace detail {

#define TAPER_CASTER(Type, python_name)                      \
  template <>                                                \
  struct type_caster<Type> : ::taper::python::Caster<Type> { \
    static constexpr auto name = const_name(python_name);    \
  }
TAPER_CASTER(at::Tensor, "taper.Tensor");
TAPER_CASTER(at::Scalar, "complex");
TAPER_CASTER(at::ScalarType, "taper.dtype");
TAPER_CASTER(at::Layout, "taper.layout");
TAPER_CASTER(at::MemoryFormat, "taper.memory_format");
TAPER_CASTER(at::QScheme, "taper.qscheme");
TAPER_CASTER(at::Device, "taper.device");
TAPER_CASTER(at::Generator, "taper.Generator");
#undef TAPER_CASTER

/// Takes a sequence, such as for `IntArrayRef` or `TensorList`, and gives a tuple.
template <class T>
struct type_caster<at::ArrayRef<T>> {
  PYBIND11_TYPE_CASTER(at::ArrayRef<T>, make_caster<std::vector<T>>::name);

  bool load(handle source, bool convert) {
    if (!elements_.load(source, convert)) return false;
    value = static_cast<std::vector<T>&>(elements_);
    return true;
  }
  static handle cast(at::ArrayRef<T> list, return_value_policy /*policy*/, handle /*parent*/) {
    tuple result(list.size());
    for (size_t i = 0; i < list.size(); ++i) result[i] = pybind11::cast(list[i]);
    return result.release();
  }

 private:
  make_caster<std::vector<T>> elements_;
};

}  // namespace detail
}  // namespace PYBIND11_NAMESPACE

#endif
