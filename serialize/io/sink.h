#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "taper/aten/core/function_ref.h"

namespace torch::serialize::detail {

/// Takes the bytes of a file. Its methods throw when they fail.
class Sink {
 public:
  virtual void write(std::string_view bytes) = 0;
  /// Moves to a place within what has been written.
  virtual void seek(uint64_t offset) = 0;

 protected:
  ~Sink() = default;
};

using Writer = c10::function_ref<void(Sink&)>;

/// Collects what `writer` writes.
std::vector<char> write_to_memory(Writer writer);

/// Makes `path` what `writer` writes. After a failure, a kill or a power cut at any moment, it is
/// the whole old file or the whole new one.
void replace_file(const std::string& path, Writer writer);

}  // namespace torch::serialize::detail
