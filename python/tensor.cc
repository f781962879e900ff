// `taper.Tensor`: its identity and its properties. Most methods come from the op table.

#include <unordered_map>

#include "taper/aten/ops/functions.h"
#include "taper/python/box.h"
#include "taper/python/gil.h"

namespace taper::python {
namespace {

/// The object of each tensor that has one. The GIL guards it, and it outlasts all destructors.
auto& tensor_objects = *new std::unordered_map<const TensorImpl*, py::handle>;

void discard_tensor(Tensor tensor) {
  tensor_objects.erase(tensor.unsafeGetTensorImpl());
  // Freeing a history takes autograd's locks.
  if (tensor.impl().autograd_meta() != nullptr) {
    const ReleasedGil released;
    tensor.reset();
  }
}

Tensor reversed_dims(const Tensor& self) {
  DimVector order;
  for (int64_t d = self.dim(); d-- > 0;) order.push_back(d);
  return self.permute(order);
}

void set_data(const Tensor& self, py::handle value) {
  const std::optional<Tensor> data = from_python<Tensor>(value);
  TORCH_CHECK_TYPE(data, "data must be a Tensor, not ", type_name(value));
  without_gil([&] { self.set_data(*data); });
}

/// The property whose value is the view `view(self)`.
template <Tensor (*view)(const Tensor&)>
py::object view_property(const Tensor& self) {
  return to_python(without_gil([&] { return view(self); }));
}

}  // namespace

template <>
std::optional<Tensor> from_python(py::handle object) {
  return Box<Tensor>::unwrap(object);
}

py::object to_python(const Tensor& tensor) {
  if (!tensor.defined()) return py::none();
  const TensorImpl* const key = tensor.unsafeGetTensorImpl();
  if (const auto known = tensor_objects.find(key); known != tensor_objects.end()) {
    return py::reinterpret_borrow<py::object>(known->second);
  }
  py::object object = Box<Tensor>::wrap(tensor);
  tensor_objects.emplace(key, object);
  return object;
}

void define_tensor(py::module_& module) {
  using Class = Box<Tensor>;
  const auto refuse = [](const py::args&, const py::kwargs&) {
    throw c10::TypeError("Tensor has no constructor; use taper.tensor() or taper.empty()");
  };
  Class::define(module, "taper.Tensor", "An n-dimensional array and its place in autograd's graph.",
                refuse, discard_tensor);

  Class::property("shape", [](const Tensor& self) { return py::cast(self.sizes()); });
  Class::property("ndim", [](const Tensor& self) { return py::cast(self.dim()); });
  Class::property("dtype", [](const Tensor& self) { return to_python(self.scalar_type()); });
  Class::property("device", [](const Tensor& self) { return to_python(self.device()); });
  Class::property("layout", [](const Tensor& self) { return to_python(self.layout()); });
  Class::property("itemsize", [](const Tensor& self) { return py::cast(self.itemsize()); });
  Class::property("nbytes", [](const Tensor& self) { return py::cast(self.nbytes()); });
  Class::property("is_cpu", [](const Tensor& self) { return py::cast(self.is_cpu()); });
  Class::property("is_cuda", [](const Tensor& self) { return py::cast(self.is_cuda()); });
  Class::property("is_sparse", [](const Tensor& self) { return py::cast(self.is_sparse()); });
  Class::property("is_mkldnn", [](const Tensor& self) { return py::cast(self.is_mkldnn()); });
  Class::property("is_quantized", [](const Tensor& self) { return py::cast(self.is_quantized()); });

  Class::property("T", view_property<reversed_dims>);
  Class::property("H", view_property<+[](const Tensor& self) { return self.t().conj(); }>);
  Class::property("mT", view_property<+[](const Tensor& self) { return self.mT(); }>);
  Class::property("mH", view_property<+[](const Tensor& self) { return self.mH(); }>);
  Class::property("real", view_property<at::real>);
  Class::property("imag", view_property<at::imag>);
  Class::property("data", view_property<+[](const Tensor& self) { return self.data(); }>, set_data);
}

}  // namespace taper::python
