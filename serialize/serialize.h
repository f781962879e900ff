// `torch::save` and `torch::load`, and what they take: tensors, generators, anything with the
// methods `save` and `load` or a pointer to it, and anything that makes an IValue.
#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/core/generator.h"
#include "taper/serialize/input_archive.h"
#include "taper/serialize/output_archive.h"

namespace torch::serialize {

/// A tensor is written under the key "0".
OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor);
InputArchive& operator>>(InputArchive& archive, Tensor& tensor);

template <class T>
auto operator<<(OutputArchive& archive, const T& value) -> decltype(value.save(archive), archive) {
  value.save(archive);
  return archive;
}
template <class T>
auto operator>>(InputArchive& archive, T& value) -> decltype(value.load(archive), archive) {
  archive.transact([&] { value.load(archive); });
  return archive;
}

namespace detail {

template <class T>
using Pointee =
    std::enable_if_t<std::is_class_v<typename T::element_type>, typename T::element_type>;

template <class Pointer>
auto& pointee(const Pointer& pointer) {
  TORCH_CHECK(pointer != nullptr, "cannot save or load through a null pointer");
  return *pointer;
}

}  // namespace detail

template <class Pointer, class T = detail::Pointee<Pointer>>
auto operator<<(OutputArchive& archive, const Pointer& pointer)
    -> decltype(archive << std::declval<const T&>()) {
  return archive << std::as_const(detail::pointee(pointer));
}
template <class Pointer, class T = detail::Pointee<Pointer>>
auto operator>>(InputArchive& archive, const Pointer& pointer)
    -> decltype(archive >> std::declval<T&>()) {
  return archive >> detail::pointee(pointer);
}

namespace detail {

/// Whether a `T` goes through `<<` and `>>`, and so has keys of its own.
template <class T, class = void>
inline constexpr bool kWritesKeys = false;
template <class T>
inline constexpr bool
    kWritesKeys<T, std::void_t<decltype(std::declval<OutputArchive&>() << std::declval<T&>())>> =
        !std::is_base_of_v<Tensor, T>;
template <class T, class = void>
inline constexpr bool kReadsKeys = false;
template <class T>
inline constexpr bool
    kReadsKeys<T, std::void_t<decltype(std::declval<InputArchive&>() >> std::declval<T&>())>> =
        !std::is_base_of_v<Tensor, T>;

/// What stands for `value` in a file.
IValue to_value(const Generator& generator);
IValue to_value(uint64_t number);
template <class T>
IValue to_value(const T& value) {
  if constexpr (kWritesKeys<const T>) {
    OutputArchive archive;
    archive << value;
    return archive.value();
  } else {
    return value;
  }
}

/// The reverse, from the entry `key` of an archive. Tensors are loaded in place.
void read_generator(const InputArchive& archive, const std::string& key,
                    const Generator& generator);
void read_tensors(const InputArchive& list, std::vector<Tensor>& tensors, size_t first);
template <class T>
void read_part(const InputArchive& archive, const std::string& key, T& part) {
  if constexpr (kReadsKeys<T> || std::is_same_v<T, std::vector<Tensor>>) {
    InputArchive nested;
    archive.read(key, nested);
    if constexpr (kReadsKeys<T>) {
      nested >> part;
    } else {
      read_tensors(nested, part, 0);
    }
  } else if constexpr (std::is_same_v<std::remove_const_t<T>, Generator>) {
    read_generator(archive, key, part);
  } else if constexpr (std::is_same_v<T, Tensor>) {
    archive.read(key, part);
  } else {
    part = archive.get<T>(key);
  }
}

/// Calls `load(archive)`. If that throws, it loads what `save` wrote beforehand.
void load_whole(InputArchive& archive, function_ref<void(OutputArchive&)> save,
                function_ref<void(InputArchive&)> load);

}  // namespace detail
}  // namespace torch::serialize

namespace torch {

/// Saves `value` to a path, a stream or a function. See `OutputArchive::save_to`.
template <class Value, class... To>
void save(const Value& value, To&&... to) {
  serialize::OutputArchive::of(serialize::detail::to_value(value)).save_to(std::forward<To>(to)...);
}

/// Loads `value` from a path, a stream or bytes, optionally to a device. See
/// `InputArchive::load_from`. If it throws, `value` is as it was, apart from what a `load` of the
/// user's own has assigned. A vector of tensors is added to.
template <class Value, class... From>
void load(Value& value, From&&... from) {
  namespace detail = serialize::detail;
  serialize::InputArchive archive;
  archive.load_from(std::forward<From>(from)...);
  archive.set_transfer(serialize::Transfer::kMove);
  if constexpr (detail::kReadsKeys<Value>) {
    archive.transact([&] { archive >> value; });
  } else if constexpr (std::is_same_v<Value, std::vector<Tensor>>) {
    detail::read_tensors(archive, value, value.size());
  } else if constexpr (std::is_same_v<Value, Tensor> || std::is_convertible_v<Value, Generator>) {
    detail::read_part(archive, "0", value);
  } else {
    value = archive.value().to<Value>();
  }
}

/// The bytes of a file that holds `value`, which Python's `torch.load` reads.
std::vector<char> pickle_save(const IValue& value);

/// The value in the bytes of a file, such as Python's `torch.save` writes.
IValue pickle_load(const std::vector<char>& data);

namespace jit {
using torch::pickle_load;
using torch::pickle_save;
}  // namespace jit

}  // namespace torch
