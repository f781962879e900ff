#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "taper/aten/core/array_ref.h"

namespace c10 {

/// A `std::vector` that holds up to `N` elements without allocating.
template <class T, unsigned N = 4>
class SmallVector {
  static_assert(N > 0, "a SmallVector needs room for at least one element");

  template <class It>
  using IfIterator = typename std::iterator_traits<It>::iterator_category;

 public:
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() noexcept : data_(inline_data()) {}
  explicit SmallVector(size_t size) : SmallVector() { resize(size); }
  SmallVector(size_t size, const T& value) : SmallVector() { resize(size, value); }
  template <class It, class = IfIterator<It>>
  SmallVector(It first, It last) : SmallVector() {
    append(first, last);
  }
  SmallVector(std::initializer_list<T> list) : SmallVector(list.begin(), list.end()) {}
  /// Copies a view. It is a template so that a lone number never converts by way of an ArrayRef.
  template <class U, class = std::enable_if_t<std::is_same_v<U, T>>>
  SmallVector(ArrayRef<U> list) : SmallVector(list.begin(), list.end()) {}
  explicit SmallVector(const std::vector<T>& list) : SmallVector(list.begin(), list.end()) {}

  SmallVector(const SmallVector& other) : SmallVector() { copy_from(other); }
  SmallVector(SmallVector&& other) noexcept : SmallVector() { take_from(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      copy_from(other);
    }
    return *this;
  }

  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      reset();
      take_from(other);
    }
    return *this;
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }

  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  const T* cbegin() const { return begin(); }
  const T* cend() const { return end(); }
  auto rbegin() { return std::make_reverse_iterator(end()); }
  auto rend() { return std::make_reverse_iterator(begin()); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }

  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& at(size_t index) { return const_cast<T&>(std::as_const(*this).at(index)); }
  const T& at(size_t index) const { return ArrayRef<T>(data_, size()).at(index); }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }

  void clear() { truncate(0); }
  void pop_back() { truncate(size_ - 1); }

  void resize(size_t size) {
    if (size <= size_) return truncate(size);
    reserve(size);
    std::uninitialized_value_construct(end(), data_ + size);
    size_ = static_cast<uint32_t>(size);
  }

  void resize(size_t size, T value) {
    if (size <= size_) return truncate(size);
    reserve(size);
    std::uninitialized_fill(end(), data_ + size, value);
    size_ = static_cast<uint32_t>(size);
  }

  template <class... Args>
  T& emplace_back(Args&&... args) {
    if (size_ < capacity_) return construct_at_end(std::forward<Args>(args)...);
    // The arguments may refer to elements that growing moves.
    T element(std::forward<Args>(args)...);
    grow(size() + 1);
    return construct_at_end(std::move(element));
  }
  void push_back(const T& value) { emplace_back(value); }
  void push_back(T&& value) { emplace_back(std::move(value)); }

  /// Appends a range, which must not lie in this vector.
  template <class It, class = IfIterator<It>>
  void append(It first, It last) {
    reserve(size() + std::distance(first, last));
    // For the few elements that these vectors hold, a loop beats a call to memmove.
    for (; first != last; ++first) construct_at_end(*first);
  }
  void append(std::initializer_list<T> list) { append(list.begin(), list.end()); }
  void append(size_t count, T value) { resize(size() + count, std::move(value)); }

  template <class It, class = IfIterator<It>>
  void assign(It first, It last) {
    clear();
    append(first, last);
  }
  void assign(size_t size, T value) {
    clear();
    resize(size, std::move(value));
  }

  T* insert(const T* position, T value) {
    const size_t index = position - data_;
    push_back(std::move(value));
    for (size_t i = size_ - 1; i > index; --i) std::swap(data_[i], data_[i - 1]);
    return data_ + index;
  }
  T* insert(const T* position, size_t count, T value) {
    return insert_appended(position, [&] { append(count, std::move(value)); });
  }
  template <class It, class = IfIterator<It>>
  T* insert(const T* position, It first, It last) {
    return insert_appended(position, [&] { append(first, last); });
  }
  T* insert(const T* position, std::initializer_list<T> list) {
    return insert(position, list.begin(), list.end());
  }

  T* erase(const T* position) { return erase(position, position + 1); }
  T* erase(const T* first, const T* last) {
    T* gap = const_cast<T*>(first);
    if (first != last) truncate(std::move(const_cast<T*>(last), end(), gap) - data_);
    return gap;
  }

 private:
  static constexpr bool kCopiesAsBytes = std::is_trivially_copyable_v<T> && sizeof(T) * N <= 128;

  T* inline_data() { return reinterpret_cast<T*>(buffer_); }
  bool is_inline() const { return capacity_ == N; }

  template <class... Args>
  T& construct_at_end(Args&&... args) {
    T* element = ::new (static_cast<void*>(end())) T(std::forward<Args>(args)...);
    ++size_;
    return *element;
  }

  template <class Append>
  T* insert_appended(const T* position, Append append_elements) {
    const size_t index = position - data_;
    const size_t old_size = size_;
    append_elements();
    std::rotate(data_ + index, data_ + old_size, end());
    return data_ + index;
  }

  void truncate(size_t size) {
    std::destroy(data_ + size, end());
    size_ = static_cast<uint32_t>(size);
  }

  void release() {
    std::destroy(begin(), end());
    if (!is_inline()) std::allocator<T>().deallocate(data_, capacity_);
  }

  void reset() {
    data_ = inline_data();
    size_ = 0;
    capacity_ = N;
  }

  // Requires this vector to be empty.
  void copy_from(const SmallVector& other) {
    if constexpr (kCopiesAsBytes) {
      // Both have room for N elements, and a copy of a fixed size is a few vector moves.
      if (other.size_ <= N) {
        std::memcpy(static_cast<void*>(data_), other.data_, sizeof(buffer_));
        size_ = other.size_;
        return;
      }
    }
    append(other.begin(), other.end());
  }

  // Requires this vector to be empty and inline.
  void take_from(SmallVector& other) {
    size_ = other.size_;
    if (!other.is_inline()) {
      data_ = other.data_;
      capacity_ = other.capacity_;
      other.reset();
      return;
    }
    if constexpr (kCopiesAsBytes) {
      std::memcpy(buffer_, other.data_, sizeof(buffer_));
    } else {
      std::uninitialized_move(other.begin(), other.end(), data_);
    }
    other.clear();
  }

  [[gnu::noinline]] void grow(size_t needed) {
    TORCH_CHECK(needed <= INT32_MAX, "SmallVector: cannot hold ", needed, " elements");
    const size_t capacity = std::max(needed, size_t{2} * capacity_);
    T* data = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), data);
    release();
    data_ = data;
    capacity_ = static_cast<uint32_t>(capacity);
  }

  T* data_;
  uint32_t size_ = 0;
  uint32_t capacity_ = N;
  alignas(T) unsigned char buffer_[sizeof(T) * N];
};

template <class T, unsigned N, unsigned M>
bool operator==(const SmallVector<T, N>& a, const SmallVector<T, M>& b) {
  return ArrayRef<T>(a).equals(b);
}

template <class T, unsigned N, unsigned M>
bool operator!=(const SmallVector<T, N>& a, const SmallVector<T, M>& b) {
  return !(a == b);
}

/// Prints as `[1, 2]`.
template <class T, unsigned N>
std::ostream& operator<<(std::ostream& out, const SmallVector<T, N>& list) {
  return out << ArrayRef<T>(list);
}

/// The sizes or strides of a tensor.
using DimVector = SmallVector<int64_t, 5>;

}  // namespace c10
