#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/ops/ivalue.h"

namespace torch::serialize::detail {

/// The key of a dict, as a part of a path.
std::string key_text(const IValue& key);

/// Whether `value` is a dict, an object, a list or a tuple.
bool is_container(const IValue& value);

/// Visits all that is in `value` and is no container, with its path, as in "state.0.exp_avg".
void for_each_leaf(const IValue& value,
                   function_ref<void(const std::string& path, const IValue& leaf)> visit);

/// The entries of one container, by their keys as text.
class KeyTable {
 public:
  explicit KeyTable(IValue container);

  const IValue& container() const { return container_; }
  const IValue* find(const std::string& key) const;
  bool has_prefix(const std::string& prefix) const;
  /// What follows `prefix` in the keys that begin with it, in the container's order.
  std::vector<std::string> keys_after(const std::string& prefix) const;
  /// The table of an entry that is a container. It is made once.
  const std::shared_ptr<const KeyTable>& nested(const std::string& key) const;

 private:
  struct Entry {
    size_t position;
    IValue value;
    mutable std::shared_ptr<const KeyTable> table{};
  };

  IValue container_;
  std::map<std::string, Entry> entries_;
};

}  // namespace torch::serialize::detail
