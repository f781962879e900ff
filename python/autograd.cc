// Autograd's properties of a tensor, its hooks, and what `taper.autograd` is made of.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "taper/autograd/autograd.h"
#include "taper/python/box.h"
#include "taper/python/gil.h"

namespace taper::python {
namespace {

using NodePointer = intrusive_ptr<torch::autograd::Node>;

/// A Python function as a hook. Autograd may call it or drop it on any thread, without the GIL.
class PythonHook {
 public:
  explicit PythonHook(py::function function) : function_(function.release().ptr(), drop) {}

  Tensor operator()(const Tensor& grad) const {
    const HeldGil held;
    const py::object argument = to_python(grad);
    PyObject* returned = nullptr;
    call_or_sleep([&] { returned = PyObject_CallOneArg(function_.get(), argument.ptr()); });
    const py::object result = checked(returned);
    if (result.is_none()) return {};
    const std::optional<Tensor> replacement = from_python<Tensor>(result);
    TORCH_CHECK_TYPE(replacement, "a hook must return a Tensor or None, not ", type_name(result));
    return *replacement;
  }

 private:
  static void drop(PyObject* function) {
    if (!Py_IsInitialized()) return;
    const HeldGil held;
    Py_DECREF(function);
  }

  std::shared_ptr<PyObject> function_;
};

void set_requires_grad_of(const Tensor& self, py::handle value) {
  TORCH_CHECK_TYPE(PyBool_Check(value.ptr()), "requires_grad must be a bool, not ",
                   type_name(value));
  without_gil([&] { self.set_requires_grad(value.ptr() == Py_True); });
}

void set_grad(const Tensor& self, py::handle value) {
  const std::optional<Tensor> grad = value.is_none() ? Tensor() : from_python<Tensor>(value);
  TORCH_CHECK_TYPE(grad, "grad must be a Tensor or None, not ", type_name(value));
  if (grad->defined()) {
    TORCH_CHECK(!grad->is_same(self), "grad: a tensor cannot be its own gradient");
    TORCH_CHECK(grad->sizes() == self.sizes() && grad->scalar_type() == self.scalar_type() &&
                    grad->device() == self.device(),
                "grad: the gradient is ", torch::autograd::InputMetadata(*grad),
                " but the tensor is ", torch::autograd::InputMetadata(self));
  }
  without_gil([&] { self.mutable_grad() = *grad; });
}

py::object node_name(const Tensor& self) {
  return py::cast(without_gil([&]() -> std::optional<std::string> {
    const NodePointer node = self.grad_fn();
    return node ? std::optional(node->name()) : std::nullopt;
  }));
}

std::vector<Tensor> or_undefined(const std::vector<std::optional<Tensor>>& tensors) {
  std::vector<Tensor> result;
  for (const std::optional<Tensor>& tensor : tensors) result.push_back(tensor.value_or(Tensor()));
  return result;
}

std::vector<Tensor> gradients_of(const std::vector<Tensor>& outputs,
                                 const std::vector<Tensor>& inputs,
                                 const std::vector<std::optional<Tensor>>& grad_outputs,
                                 std::optional<bool> retain_graph, bool create_graph,
                                 bool allow_unused) {
  return without_gil([&] {
    return torch::autograd::grad(outputs, inputs, or_undefined(grad_outputs), retain_graph,
                                 create_graph, allow_unused);
  });
}

void backward_from(const std::vector<Tensor>& tensors,
                   const std::vector<std::optional<Tensor>>& grad_tensors,
                   std::optional<bool> retain_graph, bool create_graph,
                   const std::vector<Tensor>& inputs) {
  without_gil([&] {
    torch::autograd::backward(tensors, or_undefined(grad_tensors), retain_graph, create_graph,
                              inputs);
  });
}

}  // namespace

void define_autograd(py::module_& module) {
  using Class = Box<Tensor>;
  Class::property(
      "requires_grad", [](const Tensor& self) { return py::cast(self.requires_grad()); },
      set_requires_grad_of);
  Class::property(
      "grad",
      [](const Tensor& self) { return to_python(without_gil([&] { return self.grad(); })); },
      set_grad);
  Class::property("is_leaf", [](const Tensor& self) {
    return py::cast(without_gil([&] { return self.is_leaf(); }));
  });
  Class::property("_version", [](const Tensor& self) { return py::cast(self._version()); });
  Class::property("_node_name", node_name);
  Class::method("_add_hook", [](const Tensor& self, py::function function) {
    PythonHook hook(std::move(function));
    return without_gil([&] { return self.register_hook(std::move(hook)); });
  });
  Class::method("_remove_hook", [](const Tensor& self, unsigned id) {
    without_gil([&] { self.remove_hook(id); });
  });

  module.def("is_grad_enabled", GradMode::is_enabled, "Tests whether this thread records ops.");
  module.def("_set_grad_enabled", GradMode::set_enabled);
  module.def("_grad", gradients_of);
  module.def("_backward", backward_from);
}

}  // namespace taper::python
