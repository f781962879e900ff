// Makes a Python function of each entry in the op table.

#include <Python.h>
#include <structmember.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "taper/python/binding.h"
#include "taper/python/gil.h"
#include "taper/python/module.h"

namespace taper::python {
namespace {

py::object named_tuple(const char* name, const char* fields, TensorList tensors) {
  static std::map<std::pair<std::string_view, std::string_view>, py::handle> types;
  py::handle& type = types[{name, fields}];
  if (!type) {
    const py::object make_type = py::module_::import("collections").attr("namedtuple");
    type = make_type(name, fields, py::arg("module") = "taper").release();
  }
  return type.attr("_make")(tensors);
}

bool takes_out(const Overload& overload) {
  return !overload.parameters.empty() && std::string_view(overload.parameters.back().name) == "out";
}

/// The overloads that share a name.
class Op {
 public:
  explicit Op(const Function& function) : function_(function) {}

  const Function& function() const { return function_; }
  bool is_method() const { return std::string_view(function_.scope) == "Tensor"; }

  py::object operator()(const Call& call) {
    if (signatures_.empty()) prepare();
    Arguments arguments;
    // An overload that takes a tensor as it is goes before one that would read it as a number.
    for (const bool reads_tensors : {false, true}) {
      for (const Signature& signature : signatures_) {
        if (signature.bind(call, reads_tensors, arguments, nullptr)) {
          return run(signature.overload(), arguments);
        }
      }
    }
    if (is_method() && call.positional.size() == 2 && name().starts_with("__")) {
      // Left to Python, `tensor == array` would quietly be False.
      const py::handle other = call.positional[1];
      TORCH_CHECK_TYPE(from_python<Tensor>(other) || !py::hasattr(other, "__dlpack__"), name(),
                       ": the other operand is another library's ", type_name(other),
                       "; convert it with taper.from_dlpack()");
      return py::reinterpret_borrow<py::object>(Py_NotImplemented);
    }
    throw c10::TypeError(explain_mismatch(call));
  }

  std::string doc() const {
    std::string text;
    std::string_view previous;
    for (const Overload& overload : function_.overloads) {
      if (!text.empty() && overload.doc != previous) text += c10::str("    ", previous, "\n");
      text += describe(function_.name, overload) + "\n";
      previous = overload.doc;
    }
    return c10::str(text, "    ", previous);
  }

 private:
  std::string_view name() const { return function_.name; }

  // This waits for the first call, so that importing does not evaluate thousands of defaults.
  void prepare() {
    const py::dict scope(py::arg("contiguous_format") = to_python(MemoryFormat::Contiguous));
    std::vector<Signature> signatures;
    for (const Overload& overload : function_.overloads) signatures.emplace_back(overload, scope);
    // Python code has run, so another thread may have got here first.
    if (signatures_.empty()) signatures_ = std::move(signatures);
  }

  py::object run(const Overload& overload, Arguments& arguments) const {
    const auto run_thunk = [&]<class Result>(Result (*thunk)(const Arguments&)) -> py::object {
      const auto call = [&] { return thunk(arguments); };
      if constexpr (std::is_void_v<Result>) {
        without_gil(call);
        return overload.returned_slot < 0 ? py::none() : written(overload, arguments);
      } else {
        return result_of(overload, without_gil(call));
      }
    };
    return std::visit(run_thunk, overload.thunk);
  }

  py::object written(const Overload& overload, const Arguments& arguments) const {
    const auto slot = static_cast<size_t>(overload.returned_slot);
    if (*overload.fields == '\0') return to_python(arguments.get<Tensor>(slot));
    return named_tuple(function_.name, overload.fields, arguments.list<Tensor>(slot));
  }

  template <class Result>
  static py::object result_of(const Overload& /*overload*/, const Result& result) {
    return py::cast(result);
  }
  static py::object result_of(const Overload& /*overload*/, const std::vector<Tensor>& result) {
    return py::cast(TensorList(result));
  }
  template <class... Tensors>
  py::object result_of(const Overload& overload, const std::tuple<Tensors...>& result) const {
    const auto tensors =
        std::apply([](const auto&... each) { return std::array{each...}; }, result);
    return named_tuple(function_.name, overload.fields, tensors);
  }

  /// Says why no overload fits. It leaves out those that differ from the call in having `out`.
  std::string explain_mismatch(const Call& call) const {
    std::string given;
    bool has_out = false;
    for (PyObject* const argument : call.positional) given += ", " + type_name(argument);
    for (size_t k = 0; k < call.keywords.size(); ++k) {
      const std::string keyword = py::str(call.keywords[k]);
      given += c10::str(", ", keyword, "=", type_name(call.keyword_value(k)));
      has_out |= keyword == "out" && call.keyword_value(k) != Py_None;
    }
    has_out &= std::ranges::any_of(function_.overloads, takes_out);

    std::string list, why;
    int candidates = 0;
    for (const Signature& signature : signatures_) {
      if (takes_out(signature.overload()) != has_out) continue;
      Arguments arguments;
      signature.bind(call, /*reads_tensors=*/true, arguments, &why);
      list += c10::str("\n  ", describe(function_.name, signature.overload()), "\n      ", why);
      ++candidates;
    }
    if (candidates == 1) return c10::str(name(), "() ", why);
    return c10::str(name(), "() got (", given.erase(0, 2), "), which fits none of:", list);
  }

  const Function& function_;
  std::vector<Signature> signatures_;
};

/// The Python object for an `Op`. Both last as long as the process.
struct OpObject {
  PyObject head;
  vectorcallfunc call;
  Op* op;
};

Op& op_of(py::handle object) { return *reinterpret_cast<OpObject*>(object.ptr())->op; }

/// Returns `body()` to Python's API, or null with an exception set.
template <class Body>
PyObject* guarded(const Body& body) {
  try {
    return py::object(body()).release().ptr();
  } catch (const std::exception&) {
    raise_current_exception();
    return nullptr;
  }
}

PyObject* call_op(PyObject* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  Call call{{arguments, static_cast<size_t>(PyVectorcall_NARGS(count))}, {}};
  if (keywords) call.keywords = {PySequence_Fast_ITEMS(keywords), py::len(keywords)};
  return guarded([&] { return op_of(self)(call); });
}

PyObject* bind_method(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  return instance ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* op_name(PyObject* self, void* /*closure*/) {
  return PyUnicode_FromString(op_of(self).function().name);
}

PyObject* op_doc(PyObject* self, void* /*closure*/) {
  return guarded([&] { return py::str(op_of(self).doc()); });
}

PyObject* op_repr(PyObject* self) {
  const Function& function = op_of(self).function();
  return PyUnicode_FromFormat("<taper.%s%s%s>", function.scope, *function.scope ? "." : "",
                              function.name);
}

py::object make_op_type(bool is_method) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(OpObject, call), READONLY, nullptr}, {}};
  static PyGetSetDef properties[] = {{"__name__", op_name, nullptr, nullptr, nullptr},
                                     {"__doc__", op_doc, nullptr, nullptr, nullptr},
                                     {}};
  PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_repr, reinterpret_cast<void*>(op_repr)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         is_method
                             ? PyType_Slot{Py_tp_descr_get, reinterpret_cast<void*>(bind_method)}
                             : PyType_Slot{},
                         {}};
  // The last flag lets `x.f()` pass `x` without making a bound method.
  const unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL |
                         Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
                         (is_method ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0);
  PyType_Spec spec = {is_method ? "taper.method" : "taper.function", sizeof(OpObject), 0, flags,
                      slots};
  return checked(PyType_FromSpec(&spec));
}

}  // namespace

void define_ops(py::module_& module) {
  const py::object function_type = make_op_type(/*is_method=*/false);
  const py::object method_type = make_op_type(/*is_method=*/true);
  for (const Function& function : op_table()) {
    auto* const op = new Op(function);
    const py::handle type = op->is_method() ? method_type : function_type;
    const py::object object =
        checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
    reinterpret_cast<OpObject*>(object.ptr())->call = call_op;
    reinterpret_cast<OpObject*>(object.ptr())->op = op;

    py::object scope = module;
    if (*function.scope != '\0') {
      if (!py::hasattr(module, function.scope)) module.def_submodule(function.scope);
      scope = module.attr(function.scope);
    }
    // A few methods of C++, such as `mT`, are properties here.
    const py::object own_names = scope.attr("__dict__");
    if (!own_names.contains(function.name)) scope.attr(function.name) = object;
  }
}

}  // namespace taper::python
