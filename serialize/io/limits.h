// What a file may ask of its reader. docs/file_formats.md states these for users.
#pragma once

#include <cstdint>
#include <string>

#include "taper/aten/core/error.h"

namespace torch::serialize::detail {

inline constexpr int kMaxNesting = 200;
inline constexpr uint64_t kMaxPickleBytes = uint64_t{1} << 30;
inline constexpr uint64_t kMaxHeaderBytes = 100'000'000;

/// Each value under a key repeats that key in its path, so a long one would multiply.
inline void check_path_length(const std::string& path) {
  constexpr size_t kMaxPathBytes = 4096;
  TORCH_CHECK(path.size() <= kMaxPathBytes, "load: a key with those above it has ", path.size(),
              " bytes, and the limit is ", kMaxPathBytes);
}

/// Compression, references and zero strides all let a few bytes stand for many. Whatever a reader
/// makes is charged to this, so that its time and memory are in proportion to the file.
class Budget {
 public:
  explicit Budget(uint64_t file_bytes) : left_(kBase + kFactor * file_bytes) {}

  void spend(uint64_t count, uint64_t bytes_each = 1) {
    TORCH_CHECK(count <= left_ / bytes_each, "it unpacks to more than the limit of ", kFactor,
                " times its size plus ", kBase >> 20, " MiB");
    left_ -= count * bytes_each;
  }
  void spend_on_values(uint64_t count) { spend(count, 16); }

 private:
  static constexpr uint64_t kBase = uint64_t{16} << 20;
  static constexpr uint64_t kFactor = 64;

  uint64_t left_;
};

}  // namespace torch::serialize::detail
