// An extension that passes every type that torch/extension.h converts, and throws every error.

#include <torch/extension.h>

namespace {

template <class T>
T same(T value) {
  return value;
}

void fail(const std::string& kind) {
  TORCH_CHECK_INDEX(kind != "index", "an index");
  TORCH_CHECK_VALUE(kind != "value", "a value");
  TORCH_CHECK_TYPE(kind != "type", "a type");
  TORCH_CHECK_NOT_IMPLEMENTED(kind != "missing", "a kernel");
  TORCH_CHECK_LINALG(kind != "linalg", "a matrix");
  TORCH_CHECK(false, "number ", 1.5, " and a byte \xff");
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("tensor", same<torch::Tensor>);
  m.def("optional", same<std::optional<torch::Tensor>>);
  m.def("tensors", same<torch::TensorList>);
  m.def("sizes", same<torch::IntArrayRef>);
  m.def("number", same<torch::Scalar>);
  m.def("dtype", same<torch::Dtype>);
  m.def("device", same<torch::Device>);
  m.def("layout", same<torch::Layout>);
  m.def("memory_format", same<torch::MemoryFormat>);
  m.def("undefined", [] { return torch::Tensor(); });
  m.def("draw", [](const torch::Generator& generator) { return torch::rand({2}, generator); });
  m.def("fail", fail);
  m.def("backward_with_gil", [](const torch::Tensor& x) { x.backward(); });
  m.def("drop_on_thread", [](torch::Tensor x) {
    // Once `x` is gone, this holds the last reference to the memory.
    return py::cpp_function([held = std::make_shared<torch::Tensor>(x.detach())] {
      const py::gil_scoped_release released;
      std::thread([&] { held->reset(); }).join();
    });
  });
}
