#include "taper/serialize/io/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include <locale>

namespace torch::serialize::detail {

bool is_utf8(std::string_view text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto* first = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  return std::use_facet<Decoder>(std::locale::classic())
             .length(state, first, first + text.size(), text.size()) == std::ssize(text);
}

std::string quote(std::string_view text) {
  constexpr size_t kLength = 200;
  const std::string_view shown = text.substr(0, kLength);
  return absl::StrCat("'", is_utf8(shown) ? absl::Utf8SafeCEscape(shown) : absl::CHexEscape(shown),
                      text.size() > kLength ? "...'" : "'");
}

std::string quote(const std::vector<std::string>& names) {
  constexpr size_t kShown = 8;
  std::string text = names.empty() ? "nothing" : "";
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i) {
    absl::StrAppend(&text, i > 0 ? ", " : "", quote(names[i]));
  }
  if (names.size() > kShown) absl::StrAppend(&text, " and ", names.size() - kShown, " more");
  return text;
}

std::string dotted(std::string_view prefix, std::string_view name) {
  return absl::StrCat(prefix, prefix.empty() ? "" : ".", name);
}

}  // namespace torch::serialize::detail
