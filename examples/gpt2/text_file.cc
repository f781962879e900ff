#include "examples/gpt2/text_file.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <c10/util/Exception.h>

#include <fstream>
#include <locale>

namespace gpt2 {

std::string read_text(const std::filesystem::path& file) {
  constexpr size_t kMaxBytes = size_t{1} << 30;
  TORCH_CHECK(std::filesystem::is_regular_file(file), "there is no file ", file);
  const size_t size = std::filesystem::file_size(file);
  TORCH_CHECK(size <= kMaxBytes, file, " has ", size, " bytes, and the limit is ", kMaxBytes);
  std::string bytes(size, '\0');
  TORCH_CHECK(std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes)),
              "cannot read ", file);
  TORCH_CHECK(!bytes.starts_with("version https://git-lfs"), file,
              " is a Git LFS pointer; fetch the file with `git lfs pull`");
  TORCH_CHECK(bytes.find('\0') == std::string::npos, file,
              " is UTF-16, compressed or not text; save it as UTF-8");

  const auto* first = reinterpret_cast<const char8_t*>(bytes.data());
  std::mbstate_t state{};
  const int valid =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic())
          .length(state, first, first + size, size);
  TORCH_CHECK(valid == std::ssize(bytes), file, " is not UTF-8 at byte ", valid,
              "; save it as UTF-8");
  return absl::StrReplaceAll(absl::StripPrefix(bytes, "\xef\xbb\xbf"),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace gpt2
