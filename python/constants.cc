// Dtypes, layouts, memory formats and quantization schemes, as Python enumerations.

#include <initializer_list>
#include <utility>
#include <vector>

#include "taper/python/module.h"

namespace taper::python {
namespace {

/// The objects for the values of `T`. They last as long as the process.
template <class T>
class Constants {
 public:
  /// Defines the class and its members. A second name for a value is an alias.
  static void define(py::module_& module, const char* class_name,
                     std::initializer_list<std::pair<const char*, T>> names) {
    py::dict values;
    for (const auto& [name, value] : names) values[name] = static_cast<int>(value);
    const py::object base = py::module_::import("taper._constant").attr("Constant");
    const py::object type = base(class_name, values, py::arg("module") = "taper");
    module.attr(class_name) = type;
    for (const auto& [name, value] : names) {
      module.attr(name) = type.attr(name);
      members_.emplace_back(value, py::object(type.attr(name)).release());
    }
  }

  static std::optional<T> value_of(py::handle object) {
    for (const auto& [value, member] : members_) {
      if (member.is(object)) return value;
    }
    return std::nullopt;
  }

  static py::object object_of(T wanted) {
    for (const auto& [value, member] : members_) {
      if (value == wanted) return py::reinterpret_borrow<py::object>(member);
    }
    throw c10::TypeError(c10::str("Python has no object for the value ", static_cast<int>(wanted)));
  }

 private:
  static inline std::vector<std::pair<T, py::handle>> members_;
};

void define_dtypes(py::module_& module) {
  Constants<ScalarType>::define(module, "dtype",
                                {{"float32", kFloat},
                                 {"float64", kDouble},
                                 {"float16", kHalf},
                                 {"bfloat16", kBFloat16},
                                 {"int64", kLong},
                                 {"int32", kInt},
                                 {"int16", kShort},
                                 {"int8", kChar},
                                 {"uint8", kByte},
                                 {"uint16", kUInt16},
                                 {"uint32", kUInt32},
                                 {"uint64", kUInt64},
                                 {"bool", kBool},
                                 {"complex32", kComplexHalf},
                                 {"complex64", kComplexFloat},
                                 {"complex128", kComplexDouble},
                                 {"qint8", kQInt8},
                                 {"quint8", kQUInt8},
                                 {"qint32", kQInt32},
                                 {"float", kFloat},
                                 {"double", kDouble},
                                 {"half", kHalf},
                                 {"long", kLong},
                                 {"int", kInt},
                                 {"short", kShort},
                                 {"chalf", kComplexHalf},
                                 {"cfloat", kComplexFloat},
                                 {"cdouble", kComplexDouble}});
  for (const py::handle member : module.attr("dtype")) {
    const ScalarType dtype = *from_python<ScalarType>(member);
    member.attr("itemsize") = elementSize(dtype);
    member.attr("is_floating_point") = isFloatingType(dtype);
    member.attr("is_complex") = isComplexType(dtype);
    member.attr("is_signed") = isSignedType(toUnderlying(dtype));
  }
}

}  // namespace

template <>
std::optional<ScalarType> from_python(py::handle object) {
  const auto is = [&](PyTypeObject& type) { return object.ptr() == &type.ob_base.ob_base; };
  if (is(PyBool_Type)) return kBool;
  if (is(PyLong_Type)) return kLong;
  if (is(PyFloat_Type)) return kDouble;
  if (is(PyComplex_Type)) return kComplexDouble;
  return Constants<ScalarType>::value_of(object);
}
template <>
std::optional<Layout> from_python(py::handle object) {
  return Constants<Layout>::value_of(object);
}
template <>
std::optional<MemoryFormat> from_python(py::handle object) {
  return Constants<MemoryFormat>::value_of(object);
}
template <>
std::optional<QScheme> from_python(py::handle object) {
  return Constants<QScheme>::value_of(object);
}

py::object to_python(ScalarType dtype) { return Constants<ScalarType>::object_of(dtype); }
py::object to_python(Layout layout) { return Constants<Layout>::object_of(layout); }
py::object to_python(MemoryFormat format) { return Constants<MemoryFormat>::object_of(format); }
py::object to_python(QScheme scheme) { return Constants<QScheme>::object_of(scheme); }

void define_constants(py::module_& module) {
  define_dtypes(module);
  Constants<Layout>::define(module, "layout",
                            {{"strided", kStrided},
                             {"sparse_coo", kSparse},
                             {"sparse_csr", kSparseCsr},
                             {"_mkldnn", kMkldnn}});
  Constants<MemoryFormat>::define(module, "memory_format",
                                  {{"contiguous_format", MemoryFormat::Contiguous},
                                   {"preserve_format", MemoryFormat::Preserve},
                                   {"channels_last", MemoryFormat::ChannelsLast},
                                   {"channels_last_3d", MemoryFormat::ChannelsLast3d}});
  Constants<QScheme>::define(
      module, "qscheme",
      {{"per_tensor_affine", kPerTensorAffine}, {"per_channel_affine", kPerChannelAffine}});
}

}  // namespace taper::python
