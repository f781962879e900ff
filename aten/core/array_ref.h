#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

#include "taper/aten/core/error.h"

namespace c10 {

/// A read-only view of contiguous elements that it does not own. Pass it by value.
template <class T>
class ArrayRef {
  template <class Container>
  using IfHoldsT = std::enable_if_t<
      std::is_same_v<decltype(std::declval<const Container&>().data()), const T*> &&
      std::is_integral_v<decltype(std::declval<const Container&>().size())>>;

 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = const T*;
  using const_iterator = const T*;
  using reverse_iterator = std::reverse_iterator<iterator>;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& element) : data_(&element), size_(1) {}
  constexpr ArrayRef(const T* data, size_t size) : data_(data), size_(size) {}
  constexpr ArrayRef(const T* begin, const T* end) : data_(begin), size_(end - begin) {}
  constexpr ArrayRef(const std::initializer_list<T>& list) : ArrayRef(list.begin(), list.size()) {}
  template <size_t N>
  constexpr ArrayRef(const T (&array)[N]) : data_(array), size_(N) {}
  /// Views a vector, an array, a SmallVector or any other container with `data()` and `size()`.
  template <class Container, class = IfHoldsT<Container>>
  constexpr ArrayRef(const Container& container) : ArrayRef(container.data(), container.size()) {}

  constexpr const T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }

  constexpr iterator begin() const { return data_; }
  constexpr iterator end() const { return data_ + size_; }
  constexpr iterator cbegin() const { return begin(); }
  constexpr iterator cend() const { return end(); }
  constexpr reverse_iterator rbegin() const { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const { return reverse_iterator(begin()); }

  /// The element at `index`, unchecked.
  constexpr const T& operator[](size_t index) const { return data_[index]; }

  /// The element at `index`, checked.
  constexpr const T& at(size_t index) const {
    TORCH_CHECK_INDEX(index < size_, "ArrayRef: invalid index ", static_cast<int64_t>(index),
                      " for length ", size_);
    return data_[index];
  }
  constexpr const T& front() const { return at(0); }
  constexpr const T& back() const { return at(size_ - 1); }

  /// The `length` elements from `start` on.
  constexpr ArrayRef slice(size_t start, size_t length) const {
    TORCH_CHECK_INDEX(start <= size_ && length <= size_ - start, "ArrayRef: invalid slice of ",
                      length, " elements from ", start, " for length ", size_);
    return ArrayRef(data_ + start, length);
  }
  /// All the elements from `start` on.
  constexpr ArrayRef slice(size_t start) const { return slice(start, size_ - start); }

  /// Whether both hold equal elements in the same order.
  constexpr bool equals(ArrayRef other) const {
    if (size_ != other.size_) return false;
    for (size_t i = 0; i < size_; ++i) {
      if (!(data_[i] == other.data_[i])) return false;
    }
    return true;
  }

  /// Copies the elements.
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }

  friend constexpr bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }
  friend constexpr bool operator!=(ArrayRef a, ArrayRef b) { return !a.equals(b); }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

template <class T, class Allocator>
ArrayRef(const std::vector<T, Allocator>&) -> ArrayRef<T>;

/// Prints as `[1, 2]`.
template <class T>
std::ostream& operator<<(std::ostream& out, ArrayRef<T> list) {
  out << '[';
  for (size_t i = 0; i < list.size(); ++i) detail::print_value(out << (i ? ", " : ""), list[i]);
  return out << ']';
}

/// An optional ArrayRef that, unlike `std::optional`, converts from `{1, 2}` and from one element.
/// Empty braces make it absent.
template <class T>
class OptionalArrayRef : public std::optional<ArrayRef<T>> {
  using Base = std::optional<ArrayRef<T>>;

 public:
  constexpr OptionalArrayRef() = default;
  constexpr OptionalArrayRef(std::nullopt_t) {}
  constexpr OptionalArrayRef(const Base& list) : Base(list) {}
  constexpr OptionalArrayRef(const T& element) : Base(ArrayRef<T>(element)) {}
  constexpr OptionalArrayRef(const std::initializer_list<T>& list) : Base(ArrayRef<T>(list)) {}
  template <class List, class = std::enable_if_t<std::is_convertible_v<const List&, ArrayRef<T>> &&
                                                 !std::is_convertible_v<const List&, T>>>
  constexpr OptionalArrayRef(const List& list) : Base(ArrayRef<T>(list)) {}
};

using IntArrayRef = ArrayRef<int64_t>;
using OptionalIntArrayRef = OptionalArrayRef<int64_t>;

}  // namespace c10
