// The module `taper._C`, which the package `taper` re-exports.

#include "taper/python/module.h"

#include <string>

#include "taper/aten/core/context.h"
#include "taper/aten/core/cpu_fallback.h"
#include "taper/aten/core/parallel.h"
#include "taper/extension/loading.h"

namespace taper::python {
namespace {

template <class T>
constexpr Conversion<T> conversion() {
  return {[](PyObject* object) { return from_python<T>(object); },
          [](const T& value) { return to_python(value).release().ptr(); }};
}

constexpr Api kApi = {
    conversion<Tensor>(), conversion<Scalar>(),       conversion<ScalarType>(),
    conversion<Layout>(), conversion<MemoryFormat>(), conversion<QScheme>(),
    conversion<Device>(), conversion<Generator>(),    raise_error,
};

void define_api(py::module_& module) {
  const std::string path = kApiCapsule;
  module.attr(path.substr(path.rfind('.') + 1).c_str()) = py::capsule(&kApi, kApiCapsule);
  // This module's own casters cannot import it while it is being defined.
  use_api(kApi);
}

void define_settings(py::module_& module) {
  module.def("get_num_threads", get_num_threads, "Gives how many threads an op may use.");
  module.def("set_num_threads", set_num_threads, py::arg("count"), "Sets that for the process.");
  module.def(
      "device_count", [](Device type) { return int{available_devices(type.type())}; },
      py::arg("type"), "Counts the usable devices of a type, such as 'cuda'.");
  module.def(
      "set_cpu_fallback", [](Device type, bool enabled) { set_cpu_fallback(type.type(), enabled); },
      py::arg("type"), py::arg("enabled"), "Runs on the CPU the ops that a backend lacks.");
  module.def(
      "load_library",
      [](py::handle path) {
        torch::load_library(py::module_::import("os").attr("fsencode")(path).cast<std::string>());
      },
      py::arg("path"), "Opens a shared library, which registers its ops and backends.");
}

}  // namespace

PYBIND11_MODULE(_C, module) {
  define_api(module);
  define_errors(module);
  define_constants(module);
  define_devices(module);
  define_generators(module);
  define_tensor(module);
  define_ops(module);
  define_indexing(module);
  define_lists(module);
  define_dlpack(module);
  define_autograd(module);
  define_settings(module);
}

}  // namespace taper::python
