// Between C++ values and Python objects.
#pragma once

#include <optional>
#include <string>

#include "taper/python/extension.h"

namespace taper::python {

using namespace at;

/// The value of `object`, or nothing if it has another type. Python's and NumPy's numbers are
/// Scalars, the types of Python's numbers are dtypes, and a string is a Device.
template <class T>
std::optional<T> from_python(py::handle object);

template <>
std::optional<Tensor> from_python(py::handle object);
template <>
std::optional<Scalar> from_python(py::handle object);
template <>
std::optional<ScalarType> from_python(py::handle object);
template <>
std::optional<Layout> from_python(py::handle object);
template <>
std::optional<MemoryFormat> from_python(py::handle object);
template <>
std::optional<QScheme> from_python(py::handle object);
template <>
std::optional<Device> from_python(py::handle object);
template <>
std::optional<Generator> from_python(py::handle object);

/// A tensor has one object for as long as Python refers to it. An undefined one is None.
py::object to_python(const Tensor& tensor);
py::object to_python(const Scalar& number);
py::object to_python(const Generator& generator);
/// Each of these values has one object for good.
py::object to_python(ScalarType dtype);
py::object to_python(Layout layout);
py::object to_python(MemoryFormat format);
py::object to_python(QScheme scheme);
py::object to_python(Device device);

inline bool is_list_or_tuple(py::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

/// For messages.
inline std::string type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// Takes the result of a call to Python's API, and throws if that has failed.
inline py::object checked(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace taper::python
