#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "taper/aten/core/storage.h"
#include "taper/serialize/io/limits.h"
#include "taper/serialize/io/sink.h"
#include "taper/serialize/io/source.h"

namespace torch::serialize::detail {

/// Reads the records of a zip archive, and checks their checksums.
class ZipReader {
 public:
  /// Both arguments must outlive it.
  ZipReader(const Source& source, Budget& budget);
  ~ZipReader();

  std::vector<std::string> names() const;
  bool contains(const std::string& name) const;

  /// The bytes of a record, on the CPU. Throws if there are more than `limit`.
  Storage read(const std::string& name, uint64_t limit = UINT64_MAX) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
  Budget& budget_;
};

/// A record to write. Its bytes are asked for when their turn comes, so that only one record at a
/// time is copied from a GPU.
struct ZipRecord {
  std::string name;
  uint64_t size;
  std::function<Storage()> bytes;
};

/// Writes records uncompressed and aligned to 64 bytes, so that Python can map them into memory.
void write_zip(const std::vector<ZipRecord>& records, Sink& sink);

}  // namespace torch::serialize::detail
