#pragma once

#include <filesystem>
#include <string>

namespace gpt2 {

/// The text of a UTF-8 file, without a byte order mark and with "\n" at the ends of its lines.
std::string read_text(const std::filesystem::path& file);

}  // namespace gpt2
