#pragma once

#include <Python.h>
#include <structmember.h>

#include <cstddef>
#include <new>
#include <optional>
#include <utility>

#include "taper/python/module.h"

namespace taper::python {

/// The Python class whose objects each hold a `T`.
// A `py::class_` would be entered in a registry that pybind11 shares with PyTorch, whose types have
// the same names, and would let `__new__` make objects that hold nothing.
template <class T>
class Box {
 public:
  /// Adds the class to `module`. Calling it calls `constructor`, and `discard` sees each value
  /// last.
  static void define(py::module_& module, const char* full_name, const char* doc,
                     py::cpp_function constructor, void (*discard)(T) = nullptr) {
    constructor_ = constructor.release();
    discard_ = discard;
    static PyMemberDef members[] = {
        {"__weaklistoffset__", T_PYSSIZET, offsetof(Object, weak_references), READONLY, nullptr},
        {}};
    PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(construct)},
                           {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                           {Py_tp_members, members},
                           {Py_tp_doc, const_cast<char*>(doc)},
                           {}};
    PyType_Spec spec = {full_name, sizeof(Object), 0, Py_TPFLAGS_DEFAULT, slots};
    type_ = checked(PyType_FromSpec(&spec)).release();
    module.attr(type_.attr("__name__")) = type_;
  }

  /// Adds a method. `function` is a lambda without captures, whose first argument is the object.
  // As pointers, lambdas of one signature share pybind11's code.
  template <class Lambda, class... Extras>
  static void method(const char* name, Lambda function, const Extras&... extras) {
    type_.attr(name) = py::cpp_function(+function, py::name(name), py::is_method(type_), extras...);
  }

  /// Adds a property, which is read-only without a setter.
  static void property(const char* name, py::object (*get)(const T&),
                       void (*set)(const T&, py::handle) = nullptr) {
    const py::handle property = reinterpret_cast<PyObject*>(&PyProperty_Type);
    const py::object setter = set ? py::object(py::cpp_function(set)) : py::none();
    type_.attr(name) = property(py::cpp_function(get), setter, py::none(), "");
  }

  static py::object wrap(T value) {
    py::object object = checked(PyType_GenericAlloc(type(), 0));
    new (reinterpret_cast<Object*>(object.ptr())->value) T(std::move(value));
    return object;
  }

  static std::optional<T> unwrap(py::handle object) {
    return Py_TYPE(object.ptr()) == type() ? std::optional(held_by(object.ptr())) : std::nullopt;
  }

 private:
  struct Object {
    PyObject head;
    PyObject* weak_references;
    alignas(T) std::byte value[sizeof(T)];
  };

  static PyTypeObject* type() { return reinterpret_cast<PyTypeObject*>(type_.ptr()); }
  static T& held_by(PyObject* object) {
    return *std::launder(reinterpret_cast<T*>(reinterpret_cast<Object*>(object)->value));
  }

  static PyObject* construct(PyTypeObject* /*type*/, PyObject* arguments, PyObject* keywords) {
    return PyObject_Call(constructor_.ptr(), arguments, keywords);
  }

  static void destroy(PyObject* object) {
    // This comes first, since a weak reference's callback could otherwise find the dying object.
    if (discard_) discard_(std::move(held_by(object)));
    held_by(object).~T();
    PyObject_ClearWeakRefs(object);
    type()->tp_free(object);
    type_.dec_ref();
  }

  static inline py::handle type_, constructor_;
  static inline void (*discard_)(T) = nullptr;
};

}  // namespace taper::python
