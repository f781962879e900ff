#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "taper/aten/core/dict.h"
#include "taper/aten/ops/tensor.h"

namespace torch::jit {
class Module;
}  // namespace torch::jit

namespace c10 {

class IValue;

namespace ivalue {
class Tuple;
struct Object;

/// What `toString()` points to.
struct ConstantString : intrusive_ptr_target {
  explicit ConstantString(std::string text) : text(std::move(text)) {}
  // A copy, since this does not live as long as the IValue.
  std::string string() const { return text; }

  std::string text;
};

}  // namespace ivalue

namespace impl {
using GenericList = List<IValue>;
using GenericDict = Dict<IValue, IValue>;
}  // namespace impl

/// Holds nothing, a tensor, a number, a string, a device, or a list, tuple, dict or object of such
/// values. Copies share a tensor or a container.
///
/// Each `toX()` throws unless `isX()`. A list of IValues that are all of one type is also a list of
/// that type, and the other way round, but converting it makes a copy.
class IValue {
 public:
  IValue();
  IValue(std::nullopt_t);
  IValue(at::Tensor tensor);
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  IValue(T number) : IValue(Scalar(number)) {}
  /// Holds a Bool, an Int, a Double or a ComplexDouble, as the scalar does.
  IValue(const Scalar& number);
  IValue(complex<double> number);
  /// Holds an Int.
  IValue(ScalarType dtype);
  IValue(Device device);
  IValue(std::string text);
  IValue(std::string_view text);
  IValue(const char* text);
  IValue(List<int64_t> list);
  IValue(List<double> list);
  IValue(List<at::Tensor> list);
  IValue(impl::GenericList list);
  IValue(impl::GenericDict dict);
  IValue(intrusive_ptr<ivalue::Tuple> tuple);
  IValue(intrusive_ptr<ivalue::Object> object);
  template <class T>
  IValue(const List<T>& list)
      : IValue(impl::GenericList(std::vector<IValue>(list.begin(), list.end()))) {}
  template <class Key, class Value>
  IValue(const Dict<Key, Value>& dict) : IValue(make_dict()) {
    for (const auto& entry : dict) insert(entry.key(), entry.value());
  }
  template <class Key, class Value>
  IValue(const std::unordered_map<Key, Value>& dict) : IValue(make_dict()) {
    for (const auto& [key, value] : dict) insert(key, value);
  }
  template <class... Ts>
  IValue(const std::tuple<Ts...>& tuple)
      : IValue(
            std::apply([](const auto&... each) { return make_tuple({IValue(each)...}); }, tuple)) {}
  template <class T>
  IValue(std::vector<T> list) : IValue(List<T>(std::move(list))) {}
  template <class T>
  IValue(ArrayRef<T> list) : IValue(list.vec()) {}
  template <class T>
  IValue(const std::optional<T>& value) : IValue(value ? IValue(*value) : IValue()) {}

  IValue(const IValue& other);
  IValue(IValue&& other) noexcept;
  IValue& operator=(IValue other) noexcept;
  ~IValue();

  bool isNone() const { return holds<std::monostate>(); }
  bool isTensor() const { return holds<at::Tensor>(); }
  bool isBool() const { return holds<bool>(); }
  bool isInt() const { return holds<int64_t>(); }
  bool isDouble() const { return holds<double>(); }
  bool isComplexDouble() const { return holds<complex<double>>(); }
  bool isScalar() const { return isBool() || isInt() || isDouble() || isComplexDouble(); }
  bool isString() const { return holds<std::string>(); }
  bool isDevice() const { return holds<Device>(); }
  bool isIntList() const;
  bool isDoubleList() const;
  bool isTensorList() const;
  bool isList() const;
  bool isTuple() const { return holds<intrusive_ptr<ivalue::Tuple>>(); }
  bool isGenericDict() const { return holds<impl::GenericDict>(); }
  bool isObject() const { return holds<intrusive_ptr<ivalue::Object>>(); }
  bool isModule() const { return isObject(); }

  const at::Tensor& toTensor() const&;
  at::Tensor& toTensor() &;
  at::Tensor toTensor() &&;
  bool toBool() const;
  int64_t toInt() const;
  int64_t toSymInt() const { return toInt(); }
  double toDouble() const;
  complex<double> toComplexDouble() const;
  Scalar toScalar() const;
  ScalarType toScalarType() const;
  const std::string& toStringRef() const;
  intrusive_ptr<ivalue::ConstantString> toString() const {
    return make_intrusive<ivalue::ConstantString>(toStringRef());
  }
  std::string_view toStringView() const { return toStringRef(); }
  Device toDevice() const;
  List<int64_t> toIntList() const;
  List<double> toDoubleList() const;
  List<at::Tensor> toTensorList() const;
  std::vector<int64_t> toIntVector() const;
  std::vector<int64_t> toSymIntVector() const { return toIntVector(); }
  std::vector<double> toDoubleVector() const;
  std::vector<at::Tensor> toTensorVector() const;
  impl::GenericList toList() const;
  /// Views a list that is held as IValues, as all from a file are.
  ArrayRef<IValue> toListRef() const;
  intrusive_ptr<ivalue::Tuple> toTuple() const;
  ivalue::Tuple& toTupleRef() const;
  impl::GenericDict toGenericDict() const;
  intrusive_ptr<ivalue::Object> toObject() const;
  /// Defined with `torch::jit::load`, which makes the modules.
  torch::jit::Module toModule() const;

  /// The `toX()` that returns a `T`. A narrower number is checked for range.
  template <class T>
  T to() const;

  /// Nothing if this is None, and otherwise `to<T>()`.
  template <class T>
  std::optional<T> toOptional() const {
    return isNone() ? std::nullopt : std::optional<T>(to<T>());
  }

  /// What this holds, such as "Int" or "TensorList".
  std::string tagKind() const;

  /// Tensors and objects are equal only to themselves, as keys of a dict are.
  friend bool operator==(const IValue& a, const IValue& b) { return a.equals(b); }
  friend bool operator!=(const IValue& a, const IValue& b) { return !a.equals(b); }
  /// Throws for a list or a dict, which may change.
  size_t hash() const;

  /// Prints as Python does.
  friend std::ostream& operator<<(std::ostream& out, const IValue& value) {
    return value.print(out);
  }

 private:
  using Value =
      std::variant<std::monostate, at::Tensor, bool, int64_t, double, complex<double>, std::string,
                   Device, List<int64_t>, List<double>, List<at::Tensor>, impl::GenericList,
                   intrusive_ptr<ivalue::Tuple>, impl::GenericDict, intrusive_ptr<ivalue::Object>>;

  static IValue make_tuple(std::vector<IValue> elements);
  static IValue make_dict();
  void insert(IValue key, IValue value) const;
  bool equals(const IValue& other) const;
  std::ostream& print(std::ostream& out) const;

  template <class T>
  bool is_list_of() const;
  template <class T>
  List<T> to_list_of(const char* expected) const;

  // The containers that `to` makes, chosen by the type of a null pointer.
  template <class T>
  List<T> convert(List<T>* /*type*/) const;
  template <class T>
  std::vector<T> convert(std::vector<T>* /*type*/) const {
    return to<List<T>>().vec();
  }
  template <class Key, class T>
  Dict<Key, T> convert(Dict<Key, T>* /*type*/) const;
  template <class... Ts>
  std::tuple<Ts...> convert(std::tuple<Ts...>* /*type*/) const;

  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(value_);
  }

  template <class T>
  const T& get(const char* expected) const {
    if (!holds<T>()) fail_access(expected);
    return *std::get_if<T>(&value_);
  }

  [[noreturn]] void fail_access(const char* expected) const;

  Value value_;
};

}  // namespace c10

template <>
struct std::hash<c10::IValue> {
  size_t operator()(const c10::IValue& value) const { return value.hash(); }
};

namespace c10 {
namespace ivalue {

/// A fixed sequence of values.
class Tuple : public intrusive_ptr_target {
 public:
  struct Elements : std::vector<IValue> {
    std::vector<IValue> vec() const { return *this; }
  };

  explicit Tuple(std::vector<IValue> elements) : elements_{std::move(elements)} {}

  static intrusive_ptr<Tuple> create(std::vector<IValue> elements);
  template <class... Ts>
  static intrusive_ptr<Tuple> create(const Ts&... elements) {
    return create(std::vector<IValue>{IValue(elements)...});
  }

  const Elements& elements() const { return elements_; }
  size_t size() const { return elements_.size(); }

 private:
  Elements elements_;
};

/// The attributes of a module in a TorchScript archive.
struct Object : intrusive_ptr_target {
  IValue getAttr(const std::string& name) const { return attributes.at(name); }

  /// Its class, such as "__torch__.Net".
  std::string type_name;
  Dict<std::string, IValue> attributes;
  /// The names of the attributes that are parameters, and of those that are buffers.
  std::vector<std::string> parameters, buffers;
};

}  // namespace ivalue

namespace impl {

/// Copies a container of IValues into one of the types that they hold.
template <class T>
List<T> toTypedList(const GenericList& list) {
  List<T> typed;
  typed.reserve(list.size());
  for (const IValue& element : list) typed.push_back(element.to<T>());
  return typed;
}
template <class Key, class Value>
Dict<Key, Value> toTypedDict(const GenericDict& dict) {
  Dict<Key, Value> typed;
  for (const auto& entry : dict) {
    typed.insert(entry.key().template to<Key>(), entry.value().template to<Value>());
  }
  return typed;
}

}  // namespace impl

template <class T>
List<T> IValue::convert(List<T>* /*type*/) const {
  if constexpr (std::is_constructible_v<Value, std::in_place_type_t<List<T>>>) {
    if (const auto* same = std::get_if<List<T>>(&value_)) return *same;
  }
  return impl::toTypedList<T>(toList());
}

template <class Key, class T>
Dict<Key, T> IValue::convert(Dict<Key, T>* /*type*/) const {
  if constexpr (std::is_same_v<Dict<Key, T>, impl::GenericDict>) {
    return toGenericDict();
  } else {
    return impl::toTypedDict<Key, T>(toGenericDict());
  }
}

template <class... Ts>
std::tuple<Ts...> IValue::convert(std::tuple<Ts...>* /*type*/) const {
  const auto& elements = toTupleRef().elements();
  TORCH_CHECK(elements.size() == sizeof...(Ts), "IValue: Expected a tuple of ", sizeof...(Ts),
              " but got one of ", elements.size());
  auto next = elements.begin();
  return {next++->template to<Ts>()...};
}

template <class T>
T IValue::to() const {
  if constexpr (std::is_same_v<T, IValue>)
    return *this;
  else if constexpr (std::is_same_v<T, at::Tensor>)
    return toTensor();
  else if constexpr (std::is_same_v<T, bool>)
    return toBool();
  else if constexpr (std::is_integral_v<T>)
    return Scalar(toInt()).to<T>();
  else if constexpr (std::is_floating_point_v<T>)
    return Scalar(toDouble()).to<T>();
  else if constexpr (std::is_same_v<T, Scalar>)
    return toScalar();
  else if constexpr (std::is_same_v<T, ScalarType>)
    return toScalarType();
  else if constexpr (std::is_same_v<T, std::string>)
    return toStringRef();
  else if constexpr (std::is_same_v<T, Device>)
    return toDevice();
  else if constexpr (detail::kIsOptional<T>)
    return toOptional<typename T::value_type>();
  else
    return convert(static_cast<T*>(nullptr));
}

}  // namespace c10
