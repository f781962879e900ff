#pragma once

#include <optional>
#include <string>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/serialize/formats/contents.h"
#include "taper/serialize/io/source.h"

namespace torch::serialize::detail {

/// Reads the whole of a file in any known format, which it tells by the first bytes. Errors, also
/// those of `open`, call it `name`.
Contents read_file(const std::string& name, function_ref<Source()> open,
                   std::optional<Device> device);

/// Replaces `path` atomically, with safetensors if its name ends so and else with a zip archive.
void write_file(const Contents& contents, const std::string& path);

/// The bytes of a zip archive.
std::vector<char> write_bytes(const Contents& contents);

}  // namespace torch::serialize::detail
