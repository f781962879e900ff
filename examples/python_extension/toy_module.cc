// Makes a Python extension of the example backend, so that importing it registers the backend:
//
//   g++ -shared toy_module.cc ../toy_backend.cc $(python -m taper.cpp_extension toy) -o toy.so
//
//   import taper, toy
//   x = taper.ones(2, 2, device="toy:1")

#include <torch/extension.h>

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  // The backend has one kernel of its own, and leaves the rest to the CPU.
  at::set_cpu_fallback(torch::kPrivateUse1, true);

  m.def("bytes_in_use", [] {
    const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("toy::bytes_in_use", "");
    return op.typed<int64_t()>().call();
  });
}
