// PyTorch's format: a zip archive of a pickle and a record for each storage.
#pragma once

#include <optional>

#include "taper/serialize/formats/contents.h"
#include "taper/serialize/io/sink.h"
#include "taper/serialize/io/source.h"

namespace torch::serialize::detail {

/// Reads what Python's `torch.save` and `torch.jit.save`, LibTorch or Taper wrote.
Contents read_torch_zip(const Source& source, std::optional<Device> device);

void write_torch_zip(const Contents& contents, Sink& sink);

}  // namespace torch::serialize::detail
