#include "taper/python/binding.h"

#include <pybind11/eval.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "taper/python/gil.h"

namespace taper::python {
namespace {

/// Reads single objects. Each function gives nothing for an object of the wrong type.
struct Reader {
  std::optional<Scalar> number(py::handle object) const {
    if (std::optional<Scalar> number = from_python<Scalar>(object)) return number;
    const std::optional<Tensor> tensor = reads_tensors ? from_python<Tensor>(object) : std::nullopt;
    // Reading a tensor that requires grad would cut the graph without a word.
    if (!tensor || tensor->dim() != 0 || tensor->requires_grad()) return std::nullopt;
    return without_gil([&] { return tensor->item(); });
  }
  std::optional<int64_t> integer(py::handle object) const {
    const std::optional<Scalar> value = number(object);
    return value && value->isIntegral() ? std::optional(value->toLong()) : std::nullopt;
  }
  std::optional<double> real(py::handle object) const {
    const std::optional<Scalar> value = number(object);
    return value && !value->isComplex() ? std::optional(value->toDouble()) : std::nullopt;
  }
  std::optional<bool> boolean(py::handle object) const {
    const std::optional<Scalar> value = from_python<Scalar>(object);
    return value && value->isBoolean() ? std::optional(value->toBool()) : std::nullopt;
  }
  std::optional<Tensor> tensor(py::handle object) const { return from_python<Tensor>(object); }
  std::optional<Tensor> tensor_or_none(py::handle object) const {
    return object.is_none() ? Tensor() : tensor(object);
  }
  std::optional<std::string> text(py::handle object) const {
    if (!PyUnicode_Check(object.ptr())) return std::nullopt;
    return std::string(py::reinterpret_borrow<py::str>(object));
  }

  bool reads_tensors;
};

/// Converts the argument for one parameter.
class Converter {
 public:
  Converter(const Parameter& parameter, bool reads_tensors, Value& value)
      : parameter_(parameter), reader_{reads_tensors}, value_(value) {}

  /// `objects` has one entry, unless the parameter is variadic.
  bool convert(ArrayRef<PyObject*> objects) {
    objects_ = objects;
    const py::handle object = objects[0];
    culprit_ = py::reinterpret_borrow<py::object>(object);
    if (object.is_none() && parameter_.takes_none) {
      value_ = parameter_.kind == Kind::kTensor ? Value(Tensor()) : Value();
      return true;
    }
    switch (parameter_.kind) {
      case Kind::kTensor:
        return store(reader_.tensor(object));
      case Kind::kTensors:
        return store_list(&Reader::tensor);
      case Kind::kOptionalTensors:
        return store_list(&Reader::tensor_or_none);
      case Kind::kNumber:
        return store(reader_.number(object));
      case Kind::kNumbers:
        return store_list(&Reader::number);
      case Kind::kInt:
        return store(reader_.integer(object));
      case Kind::kInts:
        // One integer stands for a list, but `randint(2, 5)` must not mean five draws below 2.
        return store_list(&Reader::integer, std::string_view(parameter_.name) != "size");
      case Kind::kFloat:
        return store(reader_.real(object));
      case Kind::kFloats:
        return store_list(&Reader::real);
      case Kind::kBool:
        return store(reader_.boolean(object));
      case Kind::kBools:
        return store_list(&Reader::boolean);
      case Kind::kString:
        return store(reader_.text(object));
      case Kind::kDtype:
        return store(from_python<ScalarType>(object));
      case Kind::kDevice:
        return store(from_python<Device>(object));
      case Kind::kLayout:
        return store(from_python<Layout>(object));
      case Kind::kMemoryFormat:
        return store(from_python<MemoryFormat>(object));
      case Kind::kGenerator:
        return store(from_python<Generator>(object));
    }
    return false;
  }

  /// What `convert` could not take, as in "not str".
  std::string complaint() const {
    const bool is_item = objects_.size() > 1 || culprit_.ptr() != objects_[0];
    return (is_item ? "but has an item of type " : "not ") + type_name(culprit_);
  }

 private:
  template <class T>
  bool store(std::optional<T> result) {
    if (!result) return false;
    value_.emplace<T>(*std::move(result));
    return true;
  }

  template <class T>
  bool store_list(std::optional<T> (Reader::*read)(py::handle) const, bool takes_one = false) {
    ArrayRef<PyObject*> items = objects_;
    py::object tuple;
    if (items.size() == 1 && is_list_or_tuple(items[0])) {
      // Unlike a list, a tuple cannot change while it is being read.
      tuple = checked(PySequence_Tuple(items[0]));
      items = {PySequence_Fast_ITEMS(tuple.ptr()), py::len(tuple)};
    } else if (!takes_one && parameter_.passing != Passing::kVariadic) {
      return false;
    }
    auto& list = value_.emplace<SmallVector<T>>();
    for (PyObject* const item : items) {
      std::optional<T> element = (reader_.*read)(item);
      if (!element) {
        culprit_ = py::reinterpret_borrow<py::object>(item);
        return false;
      }
      list.push_back(*std::move(element));
    }
    return true;
  }

  const Parameter& parameter_;
  Reader reader_;
  Value& value_;
  ArrayRef<PyObject*> objects_;
  py::object culprit_;
};

std::string type_of(const Parameter& parameter) {
  // In the order of `Kind`.
  constexpr std::array kNames = {"Tensor",        "list[Tensor]", "list[Tensor | None]",
                                 "Number",        "list[Number]", "int",
                                 "list[int]",     "float",        "list[float]",
                                 "bool",          "list[bool]",   "str",
                                 "dtype",         "device",       "layout",
                                 "memory_format", "Generator"};
  static_assert(kNames.size() == static_cast<size_t>(Kind::kGenerator) + 1);
  return c10::str(kNames[static_cast<size_t>(parameter.kind)],
                  parameter.takes_none ? " | None" : "");
}

/// The place among `parameters` of the one that `keyword` names, in PyTorch's words or NumPy's.
size_t place_of(std::string_view keyword, ArrayRef<Parameter> parameters) {
  if (keyword == "axis") keyword = "dim";
  if (keyword == "keepdims") keyword = "keepdim";
  return std::ranges::find(parameters, keyword, &Parameter::name) - parameters.begin();
}

std::string_view view_of(PyObject* text) {
  const char* const characters = PyUnicode_AsUTF8(text);
  if (characters == nullptr) throw py::error_already_set();
  return characters;
}

}  // namespace

Signature::Signature(const Overload& overload, const py::dict& scope)
    : overload_(&overload), defaults_(overload.parameters.size()) {
  TORCH_INTERNAL_ASSERT(overload.parameters.size() <= Arguments::kSlots);
  for (size_t i = 0; i < defaults_.size(); ++i) {
    const Parameter& parameter = overload.parameters[i];
    if (parameter.default_value == nullptr) continue;
    const py::object value = py::eval(parameter.default_value, scope);
    TORCH_INTERNAL_ASSERT(
        Converter(parameter, /*reads_tensors=*/false, defaults_[i]).convert(value.ptr()),
        "the default of ", parameter.name, " has the wrong type");
  }
}

bool Signature::bind(const Call& call, bool reads_tensors, Arguments& arguments,
                     std::string* why) const {
  const ArrayRef<Parameter> parameters = overload_->parameters;
  const auto refuse = [why](const auto&... pieces) {
    if (why) *why = c10::str(pieces...);
    return false;
  };

  std::array<ArrayRef<PyObject*>, Arguments::kSlots> given;
  for (size_t i = 0; i < call.positional.size(); ++i) {
    if (i == parameters.size() || parameters[i].passing == Passing::kKeyword) {
      return refuse("takes ", i, " positional argument", i == 1 ? "" : "s", " but got ",
                    call.positional.size());
    }
    if (parameters[i].passing == Passing::kVariadic) {
      given[i] = call.positional.slice(i);
      break;
    }
    given[i] = call.positional.slice(i, 1);
  }
  for (size_t k = 0; k < call.keywords.size(); ++k) {
    const std::string_view keyword = view_of(call.keywords[k]);
    if (keyword == "out" && call.keyword_value(k) == Py_None) continue;
    const size_t i = place_of(keyword, parameters);
    if (i == parameters.size()) return refuse("got an unexpected keyword argument '", keyword, "'");
    if (!given[i].empty()) return refuse("got multiple values for argument '", keyword, "'");
    given[i] = {call.positional.end() + k, 1};
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (given[i].empty() && parameters[i].default_value == nullptr) {
      return refuse("is missing the argument '", parameters[i].name, "'");
    }
  }

  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    Value& value = arguments[parameter.slot];
    if (given[i].empty()) {
      value = defaults_[i];
    } else if (Converter converter(parameter, reads_tensors, value); !converter.convert(given[i])) {
      return why && refuse("argument '", parameter.name, "' must be ", type_of(parameter), ", ",
                           converter.complaint());
    }
  }
  return true;
}

std::string describe(const char* name, const Overload& overload) {
  std::string text = c10::str(name, "(");
  Passing previous = Passing::kPositional;
  for (const Parameter& parameter : overload.parameters) {
    if (&parameter != overload.parameters.begin()) text += ", ";
    if (parameter.passing == Passing::kKeyword && previous == Passing::kPositional) text += "*, ";
    if (parameter.passing == Passing::kVariadic) text += "*";
    text += c10::str(parameter.name, ": ", type_of(parameter));
    if (parameter.default_value) text += c10::str(" = ", parameter.default_value);
    previous = parameter.passing;
  }
  return text + ")";
}

}  // namespace taper::python
