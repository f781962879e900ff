#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <type_traits>
#include <vector>

#include "taper/aten/core/array_ref.h"
#include "taper/aten/core/error.h"

namespace torch {

/// One value for each of `D` dimensions. A single value stands for all of them.
template <size_t D, class T = int64_t>
class ExpandingArray {
 public:
  ExpandingArray(T value) { values_.fill(value); }
  ExpandingArray(const std::array<T, D>& values) : values_(values) {}
  ExpandingArray(std::initializer_list<T> values) { assign(values); }
  ExpandingArray(const std::vector<T>& values) { assign(values); }
  ExpandingArray(c10::ArrayRef<T> values) { assign(values); }

  std::array<T, D>& operator*() { return values_; }
  const std::array<T, D>& operator*() const { return values_; }
  std::array<T, D>* operator->() { return &values_; }
  const std::array<T, D>* operator->() const { return &values_; }
  operator c10::ArrayRef<T>() const { return {values_.data(), D}; }
  size_t size() const noexcept { return D; }

 protected:
  template <class List>
  void assign(const List& values) {
    TORCH_CHECK(values.size() == D, "Expected ", D, " values, but instead got ", values.size());
    for (size_t i = 0; i < D; ++i) values_[i] = values.begin()[i];
  }

 private:
  std::array<T, D> values_ = {};
};

/// An ExpandingArray in which a dimension may be left open.
template <size_t D, class T = int64_t>
class ExpandingArrayWithOptionalElem : public ExpandingArray<D, std::optional<T>> {
  using Base = ExpandingArray<D, std::optional<T>>;

 public:
  using Base::Base;
  ExpandingArrayWithOptionalElem(T value) : Base(std::optional<T>(value)) {}
  ExpandingArrayWithOptionalElem(std::initializer_list<T> values)
      : ExpandingArrayWithOptionalElem(c10::ArrayRef<T>(values)) {}
  ExpandingArrayWithOptionalElem(const std::vector<T>& values)
      : ExpandingArrayWithOptionalElem(c10::ArrayRef<T>(values)) {}
  ExpandingArrayWithOptionalElem(const std::array<T, D>& values)
      : ExpandingArrayWithOptionalElem(c10::ArrayRef<T>(values)) {}
  ExpandingArrayWithOptionalElem(c10::ArrayRef<T> values) : Base(std::optional<T>()) {
    this->assign(values);
  }
};

/// Prints "3" for one dimension, and "[3, None]" for more.
template <size_t D, class T>
std::ostream& operator<<(std::ostream& stream, const ExpandingArray<D, T>& array) {
  if (D != 1) stream << '[';
  for (size_t i = 0; i < D; ++i) {
    if (i > 0) stream << ", ";
    const T& value = (*array)[i];
    if constexpr (std::is_arithmetic_v<T>) {
      stream << value;
    } else {
      value ? stream << *value : stream << "None";
    }
  }
  return D != 1 ? stream << ']' : stream;
}

}  // namespace torch
