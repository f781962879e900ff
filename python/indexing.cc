// `x[...]` and `x[...] = value`.

#include <cstdint>
#include <vector>

#include "taper/aten/ops/indexing/tensor_index.h"
#include "taper/python/gil.h"
#include "taper/python/module.h"

namespace taper::python {
namespace {

using indexing::TensorIndex;

indexing::Slice slice_from(py::handle slice) {
  Py_ssize_t start = 0, stop = 0, step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) < 0) throw py::error_already_set();
  TORCH_CHECK_VALUE(step > 0, "index: step must be greater than zero; use flip() to reverse");
  return {start, stop, step};
}

bool is_index_array(py::handle object) {
  return is_list_or_tuple(object) || PyRange_Check(object.ptr()) ||
         py::hasattr(object, "__dlpack__");
}

TensorIndex index_from(py::handle object, Device device) {
  if (object.is_none()) return indexing::None;
  if (object.ptr() == Py_Ellipsis) return indexing::Ellipsis;
  if (PySlice_Check(object.ptr())) return slice_from(object);
  if (std::optional<Tensor> tensor = from_python<Tensor>(object)) return *std::move(tensor);
  if (const std::optional<Scalar> number = from_python<Scalar>(object)) {
    if (number->isBoolean()) return number->toBool();
    if (number->isIntegral()) return number->toLong();
  } else if (is_index_array(object)) {
    const Tensor array = tensor_from(object);
    // An empty list has no dtype of its own, and NumPy indexes with integers of any width.
    const bool is_mask = array.scalar_type() == kBool || array.scalar_type() == kByte;
    const bool are_places = !is_mask && (array.numel() == 0 || isIntegralType(array.scalar_type()));
    return without_gil([&] { return array.to(device, are_places ? kLong : array.scalar_type()); });
  } else if (PyIndex_Check(object.ptr())) {
    return index_from(checked(PyNumber_Index(object.ptr())), device);
  }
  throw c10::IndexError(c10::str("index: only integers, slices, None, ..., bools, and tensors or ",
                                 "lists of integers or bools are valid indices, not ",
                                 type_name(object)));
}

/// PyTorch reads a short list of slices, lists or tensors as it reads a tuple of them.
bool is_subscript_list(py::handle key) {
  constexpr size_t kShortestArray = 32;
  if (!PyList_Check(key.ptr()) || py::len(key) >= kShortestArray) return false;
  for (const py::handle item : key) {
    if (item.is_none() || item.ptr() == Py_Ellipsis || PySlice_Check(item.ptr())) return true;
    if (is_index_array(item)) return true;
  }
  return false;
}

std::vector<TensorIndex> subscript_from(py::handle key, Device device) {
  if (!PyTuple_Check(key.ptr()) && !is_subscript_list(key)) return {index_from(key, device)};
  std::vector<TensorIndex> indices;
  for (const py::handle item : key) indices.push_back(index_from(item, device));
  return indices;
}

Tensor get_item(const Tensor& self, py::handle key) {
  const std::vector<TensorIndex> indices = subscript_from(key, self.device());
  return without_gil([&] { return self.index(ArrayRef<TensorIndex>(indices)); });
}

void set_item(Tensor self, py::handle key, py::handle value) {
  const std::vector<TensorIndex> indices = subscript_from(key, self.device());
  if (const std::optional<Tensor> tensor = from_python<Tensor>(value)) {
    without_gil([&] { self.index_put_(ArrayRef<TensorIndex>(indices), *tensor); });
    return;
  }
  const std::optional<Scalar> number = from_python<Scalar>(value);
  TORCH_CHECK_TYPE(number, "index: can't assign a ", type_name(value),
                   " to a Tensor; convert it with taper.tensor()");
  without_gil([&] { self.index_put_(ArrayRef<TensorIndex>(indices), *number); });
}

}  // namespace

void define_indexing(py::module_& module) {
  const py::object type = module.attr("Tensor");
  type.attr("__getitem__") = py::cpp_function(get_item, py::is_method(type));
  type.attr("__setitem__") = py::cpp_function(set_item, py::is_method(type));
}

}  // namespace taper::python
