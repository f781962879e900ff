// TensorBoard's log: checksummed records, each of which is an `Event` protocol buffer.
#pragma once

#include <cstdint>
#include <fstream>
#include <mutex>
#include <string>
#include <string_view>

#include "taper/aten/core/array_ref.h"

namespace torch::monitor::detail {

/// Encodes a protocol buffer, field by field.
class Message {
 public:
  Message& integer(int field, int64_t value);
  Message& real(int field, double value);
  Message& real(int field, float value);
  Message& reals(int field, ArrayRef<double> values);
  Message& text(int field, std::string_view bytes);
  Message& message(int field, const Message& nested) { return text(field, nested.bytes_); }

  const std::string& bytes() const { return bytes_; }

 private:
  enum class Wire : uint8_t { kVarint = 0, kEightBytes = 1, kCounted = 2, kFourBytes = 5 };

  void tag(int field, Wire wire);
  void varint(uint64_t value);

  std::string bytes_;
};

/// A new file in a folder of logs.
class EventFile {
 public:
  explicit EventFile(const std::string& folder);

  /// Stamps `event` with the time and `step`, and hands it to the system. Threads may call at once.
  void append(int64_t step, Message event);

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::mutex mutex_;
  std::ofstream stream_;
};

}  // namespace torch::monitor::detail
