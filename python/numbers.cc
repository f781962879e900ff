// Python's and NumPy's numbers as Scalars.

#include <cstdint>
#include <string_view>

#include "taper/python/conversions.h"

namespace taper::python {
namespace {

Scalar integer_from(py::handle object) {
  const py::object integer = checked(PyNumber_Index(object.ptr()));
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return value;
  const uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr());
  if (PyErr_Occurred()) {
    PyErr_SetString(PyExc_OverflowError, "the integer does not fit in 64 bits");
    throw py::error_already_set();
  }
  return large;
}

Scalar complex_from(py::handle object) {
  const Py_complex value = PyComplex_AsCComplex(object.ptr());
  if (PyErr_Occurred()) throw py::error_already_set();
  return c10::complex<double>(value.real, value.imag);
}

// NumPy registers its scalars, but for bool, with the module `numbers`.
std::optional<Scalar> from_numpy(py::handle object) {
  const std::string_view type = Py_TYPE(object.ptr())->tp_name;
  if (!type.starts_with("numpy.")) return std::nullopt;
  if (type == "numpy.bool" || type == "numpy.bool_") return PyObject_IsTrue(object.ptr()) == 1;
  const py::module_ numbers = py::module_::import("numbers");
  if (py::isinstance(object, numbers.attr("Integral"))) return integer_from(object);
  if (py::isinstance(object, numbers.attr("Real"))) return object.cast<double>();
  if (py::isinstance(object, numbers.attr("Complex"))) return complex_from(object);
  return std::nullopt;
}

}  // namespace

template <>
std::optional<Scalar> from_python(py::handle object) {
  PyObject* const number = object.ptr();
  if (PyBool_Check(number)) return number == Py_True;
  if (PyLong_Check(number)) return integer_from(object);
  if (PyFloat_Check(number)) return PyFloat_AS_DOUBLE(number);
  if (PyComplex_Check(number)) return complex_from(object);
  return from_numpy(object);
}

py::object to_python(const Scalar& number) {
  if (number.isBoolean()) return py::bool_(number.toBool());
  if (number.isFloatingPoint()) return py::float_(number.toDouble());
  if (number.isComplex()) {
    const c10::complex<double> value = number.toComplexDouble();
    return checked(PyComplex_FromDoubles(value.real(), value.imag()));
  }
  return number.type() == kUInt64 ? py::int_(number.toUInt64()) : py::int_(number.toLong());
}

}  // namespace taper::python
