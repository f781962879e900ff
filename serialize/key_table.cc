#include "taper/serialize/key_table.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "taper/serialize/io/limits.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/pickle/constructors.h"

namespace torch::serialize::detail {
namespace {

using Visit = function_ref<void(const std::string& key, const IValue& value)>;

void for_each_entry(const IValue& value, Visit visit) {
  if (value.isObject()) {
    for (const auto& entry : value.toObject()->attributes) visit(entry.key(), entry.value());
  } else if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) visit(key_text(entry.key()), entry.value());
  } else if (is_container(value)) {
    size_t index = 0;
    for (const IValue& element : elements(value)) visit(std::to_string(index++), element);
  } else {
    visit("0", value);
  }
}

void visit_leaves(const IValue& container, const std::string& path, Visit visit) {
  for_each_entry(container, [&](const std::string& key, const IValue& value) {
    const std::string below = dotted(path, key);
    check_path_length(below);
    is_container(value) ? visit_leaves(value, below, visit) : visit(below, value);
  });
}

}  // namespace

std::string key_text(const IValue& key) {
  if (key.isString()) return key.toStringRef();
  // A few bytes can describe a tensor that takes gigabytes to print.
  if (key.isTensor()) return "<Tensor>";
  if (!key.isTuple()) return str(key);
  const auto append = [](std::string* text, const IValue& part) { *text += key_text(part); };
  return "(" + absl::StrJoin(key.toTupleRef().elements(), ", ", append) + ")";
}

bool is_container(const IValue& value) {
  return value.isObject() || value.isGenericDict() || value.isList() || value.isTuple();
}

void for_each_leaf(const IValue& value, Visit visit) { visit_leaves(value, "", visit); }

KeyTable::KeyTable(IValue container) : container_(std::move(container)) {
  for_each_entry(container_, [&](const std::string& key, const IValue& value) {
    entries_.try_emplace(key, Entry{entries_.size(), value});
  });
}

const IValue* KeyTable::find(const std::string& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second.value;
}

bool KeyTable::has_prefix(const std::string& prefix) const {
  const auto first = entries_.lower_bound(prefix);
  return first != entries_.end() && first->first.starts_with(prefix);
}

std::vector<std::string> KeyTable::keys_after(const std::string& prefix) const {
  std::map<size_t, std::string> by_position;
  for (const auto& [key, entry] :
       std::ranges::subrange(entries_.lower_bound(prefix), entries_.end())) {
    if (!key.starts_with(prefix)) break;
    by_position.emplace(entry.position, key.substr(prefix.size()));
  }
  const auto keys = std::views::values(by_position);
  return {keys.begin(), keys.end()};
}

const std::shared_ptr<const KeyTable>& KeyTable::nested(const std::string& key) const {
  const Entry& entry = entries_.at(key);
  if (!entry.table) entry.table = std::make_shared<KeyTable>(entry.value);
  return entry.table;
}

}  // namespace torch::serialize::detail
