#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include "taper/aten/core/namespaces.h"

namespace c10 {

/// The integers of a half-open interval, for a range-based `for`.
template <class Integer>
class IntegerRange {
  static_assert(std::is_integral_v<Integer>, "irange counts in integers");

 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Integer;
    using difference_type = ptrdiff_t;
    using pointer = const Integer*;
    using reference = Integer;

    constexpr explicit iterator(Integer value) : value_(value) {}

    constexpr Integer operator*() const { return value_; }
    constexpr iterator& operator++() {
      ++value_;
      return *this;
    }
    constexpr iterator operator++(int) { return iterator(value_++); }
    constexpr bool operator==(iterator other) const { return value_ == other.value_; }
    constexpr bool operator!=(iterator other) const { return value_ != other.value_; }

   private:
    Integer value_;
  };

  constexpr IntegerRange(Integer begin, Integer end)
      : begin_(begin), end_(end < begin ? begin : end) {}

  constexpr iterator begin() const { return iterator(begin_); }
  constexpr iterator end() const { return iterator(end_); }

 private:
  Integer begin_;
  Integer end_;
};

/// Counts from `begin` up to but excluding `end`, in the type of `end`. Empty if `end <= begin`.
template <class Begin, class End>
constexpr IntegerRange<End> irange(Begin begin, End end) {
  return {static_cast<End>(begin), end};
}

/// Counts from 0 up to but excluding `end`.
template <class End>
constexpr IntegerRange<End> irange(End end) {
  return {End{0}, end};
}

}  // namespace c10
