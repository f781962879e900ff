// `taper.Generator` and seeds.

#include <cstdint>
#include <mutex>

#include "taper/aten/core/context.h"
#include "taper/python/box.h"
#include "taper/python/gil.h"

namespace taper::python {
namespace {

/// Runs `body` while no op draws from `generator`.
template <class Body>
auto while_idle(const Generator& generator, const Body& body) {
  return without_gil([&] {
    const std::lock_guard lock(generator.mutex());
    return body();
  });
}

uint64_t seed_from(const Scalar& seed) {
  TORCH_CHECK_TYPE(seed.isIntegral(), "manual_seed: the seed must be an integer, not ", seed);
  return seed.toUInt64();
}

Generator make_generator_on(Device device) {
  const Generator& shared = default_generator(device);
  Generator generator = while_idle(shared, [&] { return shared.clone(); });
  generator.set_current_seed(default_rng_seed_val);
  return generator;
}

}  // namespace

template <>
std::optional<Generator> from_python(py::handle object) {
  return Box<Generator>::unwrap(object);
}

py::object to_python(const Generator& generator) {
  return generator.defined() ? Box<Generator>::wrap(generator) : py::none();
}

void define_generators(py::module_& module) {
  using Class = Box<Generator>;
  Class::define(
      module, "taper.Generator", "A stream of random numbers.",
      py::cpp_function(make_generator_on, py::name("Generator"), py::arg("device") = "cpu"));
  Class::property("device", [](const Generator& self) { return to_python(self.device()); });
  Class::method("manual_seed", [](const py::object& self, const Scalar& seed) {
    const auto generator = self.cast<Generator>();
    while_idle(generator, [&] { generator.set_current_seed(seed_from(seed)); });
    return self;
  });
  Class::method("initial_seed", [](const Generator& self) {
    return while_idle(self, [&] { return self.current_seed(); });
  });
  Class::method("get_state", [](const Generator& self) {
    return while_idle(self, [&] { return self.get_state(); });
  });
  Class::method("set_state", [](const Generator& self, const Tensor& state) {
    while_idle(self, [&] { self.set_state(state); });
  });
  module.def(
      "manual_seed", [](const Scalar& seed) { without_gil([&] { manual_seed(seed_from(seed)); }); },
      py::arg("seed"), "Seeds the default generator of every device.");
}

}  // namespace taper::python
