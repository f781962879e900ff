#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <unordered_map>
#include <utility>

#include "taper/aten/core/error.h"
#include "taper/aten/core/type_tags.h"

namespace c10 {

/// A map with Python's semantics: it keeps the order of insertion, and copies share its entries.
template <class Key, class Value>
class Dict {
 public:
  /// A key and its value.
  class Entry {
   public:
    Entry(Key key, Value value) : key_(std::move(key)), value_(std::move(value)) {}

    const Key& key() const { return key_; }
    const Value& value() const { return value_; }
    void setValue(Value value) const { value_ = std::move(value); }

   private:
    Key key_;
    mutable Value value_;
  };

  using key_type = Key;
  using mapped_type = Value;
  using size_type = size_t;
  using iterator = typename std::list<Entry>::const_iterator;

  Dict() = default;
  Dict(TypePtr /*key*/, TypePtr /*value*/) {}
  // Moving copies, so that no dict is ever without its entries.
  Dict(const Dict&) = default;
  Dict& operator=(const Dict&) = default;
  ~Dict() = default;

  size_t size() const { return state_->entries.size(); }
  bool empty() const { return state_->entries.empty(); }
  iterator begin() const { return state_->entries.begin(); }
  iterator end() const { return state_->entries.end(); }

  /// The entry of a key, or `end()`.
  iterator find(const Key& key) const {
    const auto found = state_->index.find(key);
    return found == state_->index.end() ? end() : found->second;
  }
  bool contains(const Key& key) const { return find(key) != end(); }
  /// The value of a key. Throws `std::out_of_range` if there is none.
  Value at(const Key& key) const { return state_->index.at(key)->value(); }

  /// Adds an entry unless the key has one. Returns the key's entry, and whether it is new.
  std::pair<iterator, bool> insert(Key key, Value value) const {
    if (const iterator found = find(key); found != end()) return {found, false};
    const iterator added = state_->entries.emplace(end(), key, std::move(value));
    state_->index.emplace(std::move(key), added);
    return {added, true};
  }
  /// Likewise, but an entry that exists takes the value.
  std::pair<iterator, bool> insert_or_assign(Key key, Value value) const {
    const auto result = insert(std::move(key), value);
    if (!result.second) result.first->setValue(std::move(value));
    return result;
  }

  /// Removes the entry of a key, and returns how many there were.
  size_t erase(const Key& key) const {
    const iterator found = find(key);
    if (found == end()) return 0;
    erase(found);
    return 1;
  }
  void erase(iterator entry) const {
    TORCH_CHECK_INDEX(entry != end(), "Dict: cannot erase end()");
    state_->index.erase(entry->key());
    state_->entries.erase(entry);
  }
  void clear() const { *state_ = {}; }
  void reserve(size_t capacity) const { state_->index.reserve(capacity); }

  /// A dict with the same keys and values that shares no entry with this one.
  Dict copy() const {
    Dict result;
    for (const Entry& entry : *this) result.insert(entry.key(), entry.value());
    return result;
  }
  /// Whether both share their entries.
  bool is(const Dict& other) const { return state_ == other.state_; }

 private:
  struct State {
    std::list<Entry> entries;
    std::unordered_map<Key, iterator> index;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace c10
