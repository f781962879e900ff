#include "taper/monitor/event_file.h"

#include <absl/crc/crc32c.h>
#include <absl/strings/str_format.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>

namespace torch::monitor::detail {
namespace {

// Fields of `Event`.
constexpr int kWallTime = 1, kStep = 2, kFileVersion = 3;

template <class T>
std::string_view bytes_of(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

std::string with_checksum(std::string_view bytes) {
  const uint32_t masked =
      std::rotr(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)), 15) + 0xa282ead8;
  return std::string(bytes).append(bytes_of(&masked));
}

std::chrono::nanoseconds now() { return std::chrono::system_clock::now().time_since_epoch(); }

// TensorBoard reads the files of a folder in the order of their names.
std::string new_path(const std::string& folder) {
  TORCH_CHECK(!folder.empty(), "SummaryWriter: the folder needs a name");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  TORCH_CHECK(!error, "SummaryWriter: cannot make the folder ", folder, ": ", error.message());
  const auto [seconds, nanoseconds] = std::div(now().count(), int64_t{1'000'000'000});
  return absl::StrFormat("%s/events.out.tfevents.%010d.%09d.%d", folder, seconds, nanoseconds,
                         getpid());
}

}  // namespace

void Message::varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void Message::tag(int field, Wire wire) { varint(field << 3 | static_cast<int>(wire)); }

Message& Message::integer(int field, int64_t value) {
  tag(field, Wire::kVarint);
  varint(value);
  return *this;
}

Message& Message::real(int field, double value) {
  tag(field, Wire::kEightBytes);
  bytes_ += bytes_of(&value);
  return *this;
}

Message& Message::real(int field, float value) {
  tag(field, Wire::kFourBytes);
  bytes_ += bytes_of(&value);
  return *this;
}

Message& Message::reals(int field, ArrayRef<double> values) {
  return text(field, bytes_of(values.data(), values.size()));
}

Message& Message::text(int field, std::string_view bytes) {
  tag(field, Wire::kCounted);
  varint(bytes.size());
  bytes_ += bytes;
  return *this;
}

EventFile::EventFile(const std::string& folder)
    : path_(new_path(folder)), stream_(path_, std::ios::binary | std::ios::app) {
  TORCH_CHECK(stream_, "SummaryWriter: cannot create ", path_, ": ", std::strerror(errno));
  append(0, Message().text(kFileVersion, "brain.Event:2"));
}

void EventFile::append(int64_t step, Message event) {
  event.real(kWallTime, std::chrono::duration<double>(now()).count()).integer(kStep, step);
  const uint64_t length = event.bytes().size();
  const std::string record = with_checksum(bytes_of(&length)) + with_checksum(event.bytes());
  const std::lock_guard lock(mutex_);
  // Readers stop at a torn record, so nothing may follow one.
  TORCH_CHECK(stream_, "SummaryWriter: an earlier write to ", path_, " failed; make a new writer");
  stream_.write(record.data(), std::ssize(record)).flush();
  TORCH_CHECK(stream_, "SummaryWriter: writing ", path_, " failed: ", std::strerror(errno));
}

}  // namespace torch::monitor::detail
