#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "taper/aten/core/storage.h"

namespace torch::serialize::detail {

/// The bytes of a file, wherever they are. It refers to what it was made from.
class Source {
 public:
  /// Reads up to `count` bytes at `offset`, and returns how many it got.
  using Read = std::function<size_t(uint64_t offset, void* buffer, size_t count)>;

  Source(uint64_t size, Read read, bool is_thread_safe = false)
      : size_(size), read_(std::move(read)), is_thread_safe_(is_thread_safe) {}

  /// One that `is_mapped` can lend its bytes too.
  static Source of_file(const std::string& path, bool is_mapped = false);
  static Source of_memory(std::string_view bytes);
  /// All of a stream that can seek, and the rest of one that cannot.
  static Source of_stream(std::istream& stream);

  uint64_t size() const { return size_; }
  bool is_thread_safe() const { return is_thread_safe_; }

  /// Reads exactly `count` bytes, or throws.
  void read(uint64_t offset, void* buffer, size_t count) const;
  std::string read(uint64_t offset, size_t count) const;

  /// Bytes of a mapped file, which the result keeps mapped, or else null. Writes stay in memory.
  Storage lend(uint64_t offset, size_t count) const;

 private:
  uint64_t size_;
  Read read_;
  bool is_thread_safe_;
  std::shared_ptr<char> mapping_;
};

}  // namespace torch::serialize::detail
