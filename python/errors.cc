// C++ errors as Python's exceptions.

#include <cstring>

#include "taper/python/module.h"

namespace taper::python {
namespace {

py::handle linalg_error, out_of_memory_error;

template <class E>
bool is_a(const c10::Error& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

py::handle exception_type(const c10::Error& error) {
  if (is_a<c10::IndexError>(error)) return PyExc_IndexError;
  if (is_a<c10::ValueError>(error)) return PyExc_ValueError;
  if (is_a<c10::TypeError>(error)) return PyExc_TypeError;
  if (is_a<c10::NotImplementedError>(error)) return PyExc_NotImplementedError;
  if (is_a<c10::LinAlgError>(error)) return linalg_error;
  if (is_a<c10::OutOfMemoryError>(error)) return out_of_memory_error;
  return PyExc_RuntimeError;
}

}  // namespace

void raise_error(const c10::Error& error) {
  // A message may quote bytes that are not text.
  const char* const message = error.what();
  const auto text = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(message, static_cast<Py_ssize_t>(std::strlen(message)), "replace"));
  if (text) PyErr_SetObject(exception_type(error).ptr(), text.ptr());
}

void raise_current_exception() { py::detail::try_translate_exceptions(); }

void define_errors(py::module_& module) {
  const auto define = [&](const char* name, const char* full_name) {
    py::object type = checked(PyErr_NewException(full_name, PyExc_RuntimeError, nullptr));
    module.attr(name) = type;
    return type.release();
  };
  linalg_error = define("LinAlgError", "taper.linalg.LinAlgError");
  out_of_memory_error = define("OutOfMemoryError", "taper.OutOfMemoryError");
}

}  // namespace taper::python
