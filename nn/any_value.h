#pragma once

#include <any>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace torch::nn {

namespace detail {

/// The name of a type as it is written in source.
std::string type_name(const std::type_info& type);

}  // namespace detail

/// An argument or result of a `forward` whose type is known only at run time.
class AnyValue {
 public:
  template <class T, class = std::enable_if_t<!std::is_same_v<std::decay_t<T>, AnyValue>>>
  explicit AnyValue(T&& value) : value_(std::forward<T>(value)) {}

  /// The value if it is exactly a `T`, or null.
  template <class T>
  T* try_get() {
    return std::any_cast<T>(&value_);
  }

  /// A copy of the value, which must be exactly a `T`.
  template <class T>
  T get() {
    T* value = try_get<T>();
    if (value == nullptr) throw_wrong_type(typeid(T));
    return *value;
  }

  const std::type_info& type_info() const noexcept { return value_.type(); }

 private:
  [[noreturn]] void throw_wrong_type(const std::type_info& wanted) const;

  std::any value_;
};

}  // namespace torch::nn
