#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace torch::serialize::detail {

/// Whether `text` is well-formed UTF-8.
bool is_utf8(std::string_view text);

/// Quotes text from a file for a message, escaped and cut to a readable length.
std::string quote(std::string_view text);

/// Quotes the first few of `names`, and counts the rest.
std::string quote(const std::vector<std::string>& names);

/// The path of `name` below `prefix`, as in "encoder.weight".
std::string dotted(std::string_view prefix, std::string_view name);

}  // namespace torch::serialize::detail
