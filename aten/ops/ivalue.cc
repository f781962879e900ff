#include "taper/aten/ops/ivalue.h"

#include <absl/functional/overload.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "taper/aten/core/complex_functions.h"
#include "taper/aten/ops/creation/printing.h"

namespace c10 {

IValue::IValue() = default;
IValue::IValue(std::nullopt_t) {}
IValue::IValue(at::Tensor tensor) : value_(std::move(tensor)) {}
IValue::IValue(complex<double> number) : value_(number) {}
IValue::IValue(ScalarType dtype) : value_(static_cast<int64_t>(dtype)) {}
IValue::IValue(Device device) : value_(device) {}
IValue::IValue(std::string text) : value_(std::move(text)) {}
IValue::IValue(std::string_view text) : IValue(std::string(text)) {}
IValue::IValue(const char* text) : IValue(std::string(text)) {}
IValue::IValue(List<int64_t> list) : value_(list) {}
IValue::IValue(List<double> list) : value_(list) {}
IValue::IValue(List<at::Tensor> list) : value_(list) {}
IValue::IValue(impl::GenericList list) : value_(list) {}
IValue::IValue(impl::GenericDict dict) : value_(dict) {}

IValue::IValue(intrusive_ptr<ivalue::Tuple> tuple) {
  if (tuple) value_ = std::move(tuple);
}

IValue::IValue(intrusive_ptr<ivalue::Object> object) {
  if (object) value_ = std::move(object);
}

IValue::IValue(const Scalar& number) {
  if (number.isBoolean()) {
    value_ = number.toBool();
  } else if (number.isIntegral()) {
    value_ = number.toLong();
  } else if (number.isComplex()) {
    value_ = number.toComplexDouble();
  } else {
    value_ = number.toDouble();
  }
}

IValue::IValue(const IValue& other) = default;
IValue::IValue(IValue&& other) noexcept = default;
IValue::~IValue() = default;

IValue& IValue::operator=(IValue other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

intrusive_ptr<ivalue::Tuple> ivalue::Tuple::create(std::vector<IValue> elements) {
  return make_intrusive<Tuple>(std::move(elements));
}

IValue IValue::make_tuple(std::vector<IValue> elements) {
  return ivalue::Tuple::create(std::move(elements));
}

IValue IValue::make_dict() { return impl::GenericDict(); }

void IValue::insert(IValue key, IValue value) const {
  toGenericDict().insert(std::move(key), std::move(value));
}

template <class T>
bool IValue::is_list_of() const {
  if (!holds<impl::GenericList>()) return holds<List<T>>();
  return std::ranges::all_of(toListRef(), &IValue::holds<T>);
}

template <class T>
List<T> IValue::to_list_of(const char* expected) const {
  if (!is_list_of<T>()) fail_access(expected);
  return to<List<T>>();
}

bool IValue::isIntList() const { return is_list_of<int64_t>(); }
bool IValue::isDoubleList() const { return is_list_of<double>(); }
bool IValue::isTensorList() const { return is_list_of<at::Tensor>(); }

bool IValue::isList() const {
  return holds<impl::GenericList>() || isIntList() || isDoubleList() || isTensorList();
}

const at::Tensor& IValue::toTensor() const& { return get<at::Tensor>("Tensor"); }
at::Tensor& IValue::toTensor() & { return const_cast<at::Tensor&>(get<at::Tensor>("Tensor")); }
at::Tensor IValue::toTensor() && { return std::move(toTensor()); }
bool IValue::toBool() const { return get<bool>("Bool"); }
int64_t IValue::toInt() const { return get<int64_t>("Int"); }
double IValue::toDouble() const { return get<double>("Double"); }
const std::string& IValue::toStringRef() const { return get<std::string>("String"); }
Device IValue::toDevice() const { return get<Device>("Device"); }
List<int64_t> IValue::toIntList() const { return to_list_of<int64_t>("IntList"); }
List<double> IValue::toDoubleList() const { return to_list_of<double>("DoubleList"); }
List<at::Tensor> IValue::toTensorList() const { return to_list_of<at::Tensor>("TensorList"); }
std::vector<int64_t> IValue::toIntVector() const { return toIntList().vec(); }
std::vector<double> IValue::toDoubleVector() const { return toDoubleList().vec(); }
std::vector<at::Tensor> IValue::toTensorVector() const { return toTensorList().vec(); }

complex<double> IValue::toComplexDouble() const { return get<complex<double>>("ComplexDouble"); }
impl::GenericDict IValue::toGenericDict() const { return get<impl::GenericDict>("GenericDict"); }
ivalue::Tuple& IValue::toTupleRef() const { return *toTuple(); }

intrusive_ptr<ivalue::Tuple> IValue::toTuple() const {
  return get<intrusive_ptr<ivalue::Tuple>>("Tuple");
}

intrusive_ptr<ivalue::Object> IValue::toObject() const {
  return get<intrusive_ptr<ivalue::Object>>("Object");
}

impl::GenericList IValue::toList() const {
  const auto generic = [](const auto& list) {
    return impl::GenericList(std::vector<IValue>(list.begin(), list.end()));
  };
  if (holds<List<int64_t>>()) return generic(toIntList());
  if (holds<List<double>>()) return generic(toDoubleList());
  if (holds<List<at::Tensor>>()) return generic(toTensorList());
  return get<impl::GenericList>("GenericList");
}

ArrayRef<IValue> IValue::toListRef() const {
  const auto& list = get<impl::GenericList>("GenericList");
  return {std::to_address(list.begin()), list.size()};
}

Scalar IValue::toScalar() const {
  if (isComplexDouble()) return toComplexDouble();
  if (isBool()) return toBool();
  if (isInt()) return toInt();
  return get<double>("Scalar");
}

ScalarType IValue::toScalarType() const {
  const int64_t index = toInt();
  TORCH_CHECK(index >= 0 && index < NumScalarTypes, "IValue: ", index, " names no ScalarType");
  return static_cast<ScalarType>(index);
}

std::string IValue::tagKind() const {
  constexpr std::array<const char*, std::variant_size_v<Value>> kNames = {
      "None",          "Tensor",      "Bool",   "Int",         "Double",
      "ComplexDouble", "String",      "Device", "IntList",     "DoubleList",
      "TensorList",    "GenericList", "Tuple",  "GenericDict", "Object"};
  return kNames.at(value_.index());
}

bool IValue::equals(const IValue& other) const {
  if (isList()) return other.isList() && toList() == other.toList();
  if (value_.index() != other.value_.index()) return false;
  const auto same = absl::Overload(
      [&](const at::Tensor& tensor) { return tensor.is_same(other.toTensor()); },
      [&](const intrusive_ptr<ivalue::Tuple>& tuple) {
        return tuple->elements() == other.toTupleRef().elements();
      },
      [&](const impl::GenericDict& dict) {
        const impl::GenericDict others = other.toGenericDict();
        return dict.size() == others.size() && std::ranges::all_of(dict, [&](const auto& entry) {
                 return others.contains(entry.key()) && others.at(entry.key()) == entry.value();
               });
      },
      []<class T>(const List<T>&) { return false; },
      [&]<class T>(const T& value) { return value == std::get<T>(other.value_); });
  return std::visit(same, value_);
}

// Abseil's hash has a seed, so the keys in a file cannot have been chosen to collide.
size_t IValue::hash() const {
  TORCH_CHECK_TYPE(!isList() && !isGenericDict(), "IValue: unhashable type: ", tagKind());
  if (isString()) return absl::HashOf(toStringRef());
  if (isInt()) return absl::HashOf(toInt());
  if (isDouble()) return absl::HashOf(toDouble());
  if (isComplexDouble()) return absl::HashOf(toComplexDouble().real(), toComplexDouble().imag());
  if (isTensor()) return absl::HashOf(toTensor().unsafeGetTensorImpl());
  if (isObject()) return absl::HashOf(toObject().get());
  if (isBool()) return absl::HashOf(toBool());
  if (isDevice()) return absl::HashOf(toDevice().type(), toDevice().index());
  size_t combined = 0;
  if (isNone()) return combined;
  for (const IValue& each : toTupleRef().elements()) combined = absl::HashOf(combined, each.hash());
  return combined;
}

std::ostream& IValue::print(std::ostream& out) const {
  const auto print_all = [&](const char* open, const auto& elements, const char* close) {
    const char* separator = "";
    out << open;
    for (const auto& element : elements) {
      out << std::exchange(separator, ", ");
      if constexpr (requires { element.key(); }) {
        out << element.key() << ": " << element.value();
      } else {
        out << element;
      }
    }
    out << close;
  };
  const auto print_one = absl::Overload(
      [&](std::monostate) { out << "None"; },
      [&](bool value) { out << (value ? "True" : "False"); },
      [&]<class T>(const List<T>& list) { print_all("[", list, "]"); },
      [&](const intrusive_ptr<ivalue::Tuple>& tuple) {
        print_all("(", tuple->elements(), tuple->size() == 1 ? ",)" : ")");
      },
      [&](const impl::GenericDict& dict) { print_all("{", dict, "}"); },
      [&](const intrusive_ptr<ivalue::Object>& object) { out << '<' << object->type_name << '>'; },
      [&](const auto& value) { out << value; });
  std::visit(print_one, value_);
  return out;
}

void IValue::fail_access(const char* expected) const {
  TORCH_CHECK(false, "IValue: Expected ", expected, " but got ", tagKind());
}

}  // namespace c10
