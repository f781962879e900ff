#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "taper/aten/core/error.h"

namespace torch {

/// A map that keeps its items in the order of insertion. Inserting or erasing invalidates
/// references to them.
template <class Key, class Value>
class OrderedDict {
 public:
  /// A key and its value. It dereferences to the value.
  class Item {
   public:
    Item(Key key, Value value) : pair_(std::move(key), std::move(value)) {}

    const Key& key() const noexcept { return pair_.first; }
    Value& value() noexcept { return pair_.second; }
    const Value& value() const noexcept { return pair_.second; }
    const std::pair<Key, Value>& pair() const noexcept { return pair_; }

    Value& operator*() { return value(); }
    const Value& operator*() const { return value(); }
    Value* operator->() { return &value(); }
    const Value* operator->() const { return &value(); }

   private:
    std::pair<Key, Value> pair_;
  };
  using Iterator = typename std::vector<Item>::iterator;
  using ConstIterator = typename std::vector<Item>::const_iterator;

  /// Errors call a key by `key_description`, as in "Parameter 'weight' already defined".
  explicit OrderedDict(std::string key_description = "Key")
      : key_description_(std::move(key_description)) {}
  OrderedDict(std::initializer_list<Item> items) {
    for (const Item& item : items) insert(item.key(), item.value());
  }

  const std::string& key_description() const noexcept { return key_description_; }
  size_t size() const noexcept { return items_.size(); }
  bool is_empty() const noexcept { return items_.empty(); }

  Iterator begin() { return items_.begin(); }
  ConstIterator begin() const { return items_.begin(); }
  Iterator end() { return items_.end(); }
  ConstIterator end() const { return items_.end(); }

  /// The item at a position, which must exist.
  Item& operator[](size_t position) { return items_[checked(position)]; }
  const Item& operator[](size_t position) const { return items_[checked(position)]; }
  Item& front() { return items_[checked(0)]; }
  const Item& front() const { return items_[checked(0)]; }
  Item& back() { return items_[checked(is_empty() ? 0 : size() - 1)]; }
  const Item& back() const { return items_[checked(is_empty() ? 0 : size() - 1)]; }

  /// The value of a key, which must exist.
  Value& operator[](const Key& key) { return items_[position_of(key)].value(); }
  const Value& operator[](const Key& key) const { return items_[position_of(key)].value(); }

  /// The value of a key, or null.
  Value* find(const Key& key) noexcept {
    return const_cast<Value*>(std::as_const(*this).find(key));
  }
  const Value* find(const Key& key) const noexcept {
    const auto found = positions_.find(key);
    return found == positions_.end() ? nullptr : &items_[found->second].value();
  }
  bool contains(const Key& key) const noexcept { return find(key) != nullptr; }

  /// Appends an item, whose key must be new.
  Value& insert(Key key, Value value) {
    TORCH_CHECK(!contains(key), key_description_, " '", key, "' already defined");
    items_.emplace_back(key, std::move(value));
    positions_.emplace(std::move(key), size() - 1);
    return items_.back().value();
  }

  /// Appends the items of `other`, whose keys must all be new.
  void update(OrderedDict other) {
    for (const Item& item : other) {
      TORCH_CHECK(!contains(item.key()), key_description_, " '", item.key(), "' already defined");
    }
    for (Item& item : other) insert(item.key(), std::move(item.value()));
  }

  /// Removes a key, which must exist.
  void erase(const Key& key) {
    const size_t position = position_of(key);
    positions_.erase(key);
    items_.erase(items_.begin() + static_cast<std::ptrdiff_t>(position));
    for (size_t i = position; i < size(); ++i) positions_[items_[i].key()] = i;
  }

  void clear() {
    positions_.clear();
    items_.clear();
  }
  void reserve(size_t capacity) {
    positions_.reserve(capacity);
    items_.reserve(capacity);
  }

  const std::vector<Item>& items() const noexcept { return items_; }
  std::vector<Key> keys() const {
    return collect<Key>([](const Item& item) { return item.key(); });
  }
  std::vector<Value> values() const {
    return collect<Value>([](const Item& item) { return item.value(); });
  }
  std::vector<std::pair<Key, Value>> pairs() const {
    return collect<std::pair<Key, Value>>([](const Item& item) { return item.pair(); });
  }

 private:
  size_t checked(size_t position) const {
    TORCH_CHECK_INDEX(position < size(), "Index ", position, " is out of bounds for ", size(),
                      " items");
    return position;
  }

  size_t position_of(const Key& key) const {
    const auto found = positions_.find(key);
    TORCH_CHECK(found != positions_.end(), key_description_, " '", key, "' is not defined");
    return found->second;
  }

  template <class T, class Part>
  std::vector<T> collect(Part part) const {
    std::vector<T> result;
    result.reserve(size());
    for (const Item& item : items_) result.push_back(part(item));
    return result;
  }

  std::vector<Item> items_;
  std::unordered_map<Key, size_t> positions_;
  std::string key_description_ = "Key";
};

/// Whether both hold equal items in the same order.
template <class Key, class Value>
bool operator==(const OrderedDict<Key, Value>& a, const OrderedDict<Key, Value>& b) {
  return a.pairs() == b.pairs();
}

}  // namespace torch
