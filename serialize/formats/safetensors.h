// Hugging Face's format: a length, a JSON header of that length, and the bytes of named tensors.
#pragma once

#include <optional>

#include "taper/serialize/formats/contents.h"
#include "taper/serialize/io/sink.h"
#include "taper/serialize/io/source.h"

namespace torch::serialize::detail {

Contents read_safetensors(const Source& source, std::optional<Device> device);

/// Names each tensor by its path. If there is more to the value than a flat dict of tensors, a
/// pickle in the metadata says how they make it up.
void write_safetensors(const Contents& contents, Sink& sink);

}  // namespace torch::serialize::detail
