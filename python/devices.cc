// `taper.device`.

#include <string>
#include <unordered_map>

#include "taper/python/box.h"

namespace taper::python {
namespace {

Device make_device(Device device, std::optional<int64_t> index) {
  if (!index) return device;
  TORCH_CHECK(!device.has_index(), "device: '", device, "' already has an index");
  TORCH_CHECK(*index >= 0, "device: the index must not be negative, but it is ", *index);
  return {device.type(), *index};
}

std::string type_of(Device device) { return DeviceTypeName(device.type(), /*lower_case=*/true); }

}  // namespace

template <>
std::optional<Device> from_python(py::handle object) {
  if (py::isinstance<py::str>(object)) return Device(object.cast<std::string>());
  return Box<Device>::unwrap(object);
}

py::object to_python(Device device) {
  static std::unordered_map<Device, py::handle> objects;
  py::handle& object = objects[device];
  if (!object) object = Box<Device>::wrap(device).release();
  return py::reinterpret_borrow<py::object>(object);
}

void define_devices(py::module_& module) {
  using Class = Box<Device>;
  Class::define(module, "taper.device", "Where a tensor lives, such as 'cpu' or 'cuda:1'.",
                py::cpp_function(make_device, py::name("device"), py::arg("type"),
                                 py::arg("index") = py::none()));
  Class::property("type", [](const Device& self) { return py::cast(type_of(self)); });
  Class::property("index", [](const Device& self) {
    return self.has_index() ? py::cast(int{self.index()}) : py::none();
  });
  Class::method("__str__", [](Device self) { return self.str(); });
  Class::method("__repr__", [](Device self) {
    const std::string index = self.has_index() ? c10::str(", index=", int{self.index()}) : "";
    return c10::str("device(type='", type_of(self), "'", index, ")");
  });
  Class::method("__reduce__", [](Device self) -> py::tuple {
    return py::make_tuple(py::type::of(to_python(self)), py::make_tuple(self.str()));
  });
}

}  // namespace taper::python
