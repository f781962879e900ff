#pragma once

// Programs mix `c10::`, `at::` and `torch::` for one name, so each namespace re-exports the one
// before it.

#include <optional>
#include <string_view>

namespace c10 {
using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
}  // namespace c10

namespace at {
using namespace c10;
}  // namespace at

namespace torch {
using namespace at;
}  // namespace torch
