// `taper.tensor` and `Tensor.tolist`: between tensors and nested lists of numbers.

#include <vector>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/ops/functions.h"
#include "taper/python/box.h"
#include "taper/python/gil.h"

namespace taper::python {
namespace {

/// The elements of any tensor, in row-major order.
std::vector<Scalar> elements_of(const char* op, const Tensor& tensor) {
  TORCH_CHECK(!tensor.is_encoded(), op, ": needs a strided tensor of plain numbers; convert this ",
              tensor.toString(), " with ", tensor.is_quantized() ? "dequantize()" : "to_dense()");
  return without_gil([&] {
    const Tensor dense = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous();
    return visit_numbers(dense.scalar_type(), op, [&]<class T>() {
      return std::vector<Scalar>(dense.data_ptr<T>(), dense.data_ptr<T>() + dense.numel());
    });
  });
}

py::object nested_list(IntArrayRef sizes, const Scalar*& next) {
  if (sizes.empty()) return to_python(*next++);
  py::list list(sizes[0]);
  for (int64_t i = 0; i < sizes[0]; ++i) list[i] = nested_list(sizes.slice(1), next);
  return list;
}

/// A tensor, or a tensor over another library's array or over a copy of it.
std::optional<Tensor> array_from(py::handle object) {
  if (std::optional<Tensor> tensor = from_python<Tensor>(object)) return tensor;
  if (!py::hasattr(object, "__dlpack__")) return std::nullopt;
  return py::module_::import("taper._dlpack").attr("read_array")(object).cast<Tensor>();
}

/// The numbers in nested sequences, with the sizes and the dtype that they imply.
class NestedNumbers {
 public:
  explicit NestedNumbers(py::handle data) { add(data, 0); }

  Tensor to_tensor(std::optional<ScalarType> wanted) const {
    const ScalarType dtype = wanted.value_or(dtype_.value_or(get_default_dtype_as_scalartype()));
    TORCH_CHECK_TYPE(!dtype_ || !isComplexType(*dtype_) || isComplexType(dtype) || dtype == kBool,
                     "tensor: cannot make a real tensor of complex numbers");
    // A float that is too large becomes infinite, but an integer must fit.
    const ScalarType exact = isComplexType(dtype)    ? kComplexDouble
                             : isFloatingType(dtype) ? kDouble
                                                     : dtype;
    const Tensor result = at::empty(sizes_, exact);
    visit_numbers(exact, "tensor", [&]<class T>() {
      T* next = result.data_ptr<T>();
      for (const Scalar& number : numbers_) *next++ = number.to<T>();
    });
    return result.to(dtype);
  }

 private:
  void add(py::handle object, size_t depth) {
    if (const std::optional<Scalar> number = from_python<Scalar>(object)) {
      note_elements(dtype_of(object, *number), depth);
      numbers_.push_back(*number);
    } else if (const std::optional<Tensor> array = array_from(object)) {
      for (const int64_t size : array->sizes()) note_size(size, depth++);
      note_elements(array->scalar_type(), depth);
      const std::vector<Scalar> elements = elements_of("tensor", *array);
      numbers_.insert(numbers_.end(), elements.begin(), elements.end());
    } else {
      TORCH_CHECK_TYPE(PySequence_Check(object.ptr()) && !PyUnicode_Check(object.ptr()),
                       "tensor: takes numbers, arrays and sequences of those, not ",
                       type_name(object));
      const py::tuple items = checked(PySequence_Tuple(object.ptr()));
      note_size(static_cast<int64_t>(items.size()), depth);
      for (const py::handle item : items) add(item, depth + 1);
    }
  }

  static ScalarType dtype_of(py::handle object, const Scalar& number) {
    // One of NumPy's scalars has a dtype of its own.
    if (type_name(object).starts_with("numpy.")) {
      const py::object name = object.attr("dtype").attr("name");
      const py::object own = py::getattr(py::module_::import("taper._C"), name, py::none());
      if (const std::optional<ScalarType> dtype = from_python<ScalarType>(own)) return *dtype;
    }
    const ScalarType real = get_default_dtype_as_scalartype();
    if (number.isComplex()) return toComplexType(real);
    return number.isFloatingPoint() ? real : number.isBoolean() ? kBool : kLong;
  }

  void note_size(int64_t size, size_t depth) {
    TORCH_CHECK_VALUE(depth < kMaxDims, "tensor: the data has over ", kMaxDims, " dimensions");
    TORCH_CHECK_VALUE(depth < sizes_.size() || !dtype_, "tensor: expected a number at dimension ",
                      depth, " but got a sequence");
    if (depth == sizes_.size()) sizes_.push_back(size);
    TORCH_CHECK_VALUE(sizes_[depth] == size, "tensor: expected sequence of length ", sizes_[depth],
                      " at dim ", depth, " (got ", size, ")");
  }

  void note_elements(ScalarType dtype, size_t depth) {
    TORCH_CHECK_VALUE(depth == sizes_.size(), "tensor: expected a sequence at dimension ", depth,
                      " but got a number");
    dtype_ = promoteTypes(dtype_.value_or(dtype), dtype);
  }

  DimVector sizes_;
  std::optional<ScalarType> dtype_;
  std::vector<Scalar> numbers_;
};

Tensor make_tensor(py::handle data, std::optional<ScalarType> dtype, std::optional<Device> device,
                   bool requires_grad) {
  const Tensor values = tensor_from(data, dtype);
  return without_gil(
      [&] { return values.to(TensorOptions().device(device)).requires_grad_(requires_grad); });
}

}  // namespace

Tensor tensor_from(py::handle data, std::optional<ScalarType> dtype) {
  if (const std::optional<Tensor> array = array_from(data)) {
    return without_gil([&] {
      return array->detach().to(TensorOptions().dtype(dtype), /*non_blocking=*/false,
                                /*copy=*/true);
    });
  }
  const NestedNumbers numbers(data);
  return without_gil([&] { return numbers.to_tensor(dtype); });
}

void define_lists(py::module_& module) {
  module.def("tensor", make_tensor, py::arg("data"), py::kw_only(), py::arg("dtype") = py::none(),
             py::arg("device") = py::none(), py::arg("requires_grad") = false,
             "Copies a number, an array or nested sequences of those into a new tensor.");
  Box<Tensor>::method("tolist", [](const Tensor& self) {
    // Another thread cannot reshape this alias meanwhile.
    const Tensor alias = self.detach();
    const std::vector<Scalar> elements = elements_of("tolist", alias);
    const Scalar* next = elements.data();
    return nested_list(alias.sizes(), next);
  });
}

}  // namespace taper::python
