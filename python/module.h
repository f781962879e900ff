// The parts of the module `taper._C`, in the order in which they are defined.
#pragma once

#include "taper/python/conversions.h"

namespace taper::python {

void define_errors(py::module_& module);
void define_constants(py::module_& module);
void define_devices(py::module_& module);
void define_generators(py::module_& module);
void define_tensor(py::module_& module);
void define_ops(py::module_& module);
void define_indexing(py::module_& module);
void define_lists(py::module_& module);
void define_dlpack(py::module_& module);
void define_autograd(py::module_& module);

/// Sets the Python exception that stands for `error`.
void raise_error(const c10::Error& error);
/// The same for whatever is being handled, for functions that pybind11 does not call.
void raise_current_exception();

/// Copies a number, a tensor, an array or nested sequences of those into a new tensor.
Tensor tensor_from(py::handle data, std::optional<ScalarType> dtype = std::nullopt);

}  // namespace taper::python
