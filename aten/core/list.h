#pragma once

#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/core/array_ref.h"
#include "taper/aten/core/type_tags.h"

namespace c10 {

/// A list with Python's semantics: copies of it share its elements.
template <class T>
class List {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = typename std::vector<T>::iterator;
  using const_iterator = iterator;

  List() : List(std::vector<T>()) {}
  template <class Tag, std::enable_if_t<std::is_same_v<Tag, TypePtr>, int> = 0>
  explicit List(Tag /*element*/) : List() {}
  List(std::initializer_list<T> elements) : List(std::vector<T>(elements)) {}
  explicit List(ArrayRef<T> elements) : List(elements.vec()) {}
  explicit List(std::vector<T> elements)
      : elements_(std::make_shared<std::vector<T>>(std::move(elements))) {}

  // Moving copies, so that no list is ever without its elements.
  List(const List&) = default;
  List& operator=(const List&) = default;
  ~List() = default;

  size_t size() const { return elements_->size(); }
  bool empty() const { return elements_->empty(); }
  iterator begin() const { return elements_->begin(); }
  iterator end() const { return elements_->end(); }

  /// The element at `index`, checked.
  decltype(auto) operator[](size_t index) const {
    TORCH_CHECK_INDEX(index < size(), "List: invalid index ", index, " for length ", size());
    return (*elements_)[index];
  }
  T get(size_t index) const { return (*this)[index]; }
  void set(size_t index, T value) const { (*this)[index] = std::move(value); }

  void reserve(size_t capacity) const { elements_->reserve(capacity); }
  void resize(size_t size) const { elements_->resize(size); }
  void clear() const { elements_->clear(); }
  void push_back(T value) const { elements_->push_back(std::move(value)); }
  template <class... Args>
  void emplace_back(Args&&... args) const {
    elements_->emplace_back(std::forward<Args>(args)...);
  }

  /// Copies the elements, into a vector or into a list that shares nothing with this one.
  std::vector<T> vec() const { return *elements_; }
  List copy() const { return List(vec()); }

  /// Whether both share their elements.
  bool is(const List& other) const { return elements_ == other.elements_; }

  friend bool operator==(const List& a, const List& b) { return *a.elements_ == *b.elements_; }
  friend bool operator!=(const List& a, const List& b) { return !(a == b); }

 private:
  std::shared_ptr<std::vector<T>> elements_;
};

}  // namespace c10
