#include "taper/serialize/io/zip.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <exception>
#include <utility>

#include "taper/serialize/io/text.h"

namespace torch::serialize::detail {
namespace {

using Archive = std::unique_ptr<zip_t, decltype([](zip_t* archive) { zip_discard(archive); })>;
using Record = std::unique_ptr<zip_file_t, decltype([](zip_file_t* file) { zip_fclose(file); })>;

// What libzip reads from or writes to. No exception may pass through its C code, so the first one
// waits in `failure` until the call into libzip has returned.
class Endpoint {
 public:
  Endpoint(uint64_t size, int64_t commands, std::exception_ptr& failure)
      : size_(size), commands_(commands), failure_(failure) {
    zip_error_init(&error_);
  }
  Endpoint(const Endpoint&) = delete;
  virtual ~Endpoint() { zip_error_fini(&error_); }

  zip_source_t* new_source() {
    zip_source_t* source = zip_source_function_create(&Endpoint::callback, this, &error_);
    if (source == nullptr) throw std::bad_alloc();
    return source;
  }

  // Returns null, and gives libzip's reason, if this is not an archive.
  Archive open_archive(int flags, std::string& reason) {
    zip_source_t* source = new_source();
    Archive archive(zip_open_from_source(source, flags, &error_));
    if (archive) return archive;
    reason = zip_error_strerror(&error_);
    zip_source_free(source);
    if (failure_) std::rethrow_exception(failure_);
    return nullptr;
  }

 private:
  virtual void open() {}
  virtual void close() {}
  virtual void read(uint64_t /*offset*/, void* /*buffer*/, size_t /*count*/) {}
  virtual void write(uint64_t /*offset*/, std::string_view /*bytes*/) {}

  static int64_t callback(void* self, void* data, uint64_t count, zip_source_cmd_t command) {
    auto& endpoint = *static_cast<Endpoint*>(self);
    try {
      return endpoint.run(command, data, count);
    } catch (...) {
      if (!endpoint.failure_) endpoint.failure_ = std::current_exception();
      zip_error_set(&endpoint.error_, ZIP_ER_CANCELLED, 0);
      return -1;
    }
  }

  int64_t run(zip_source_cmd_t command, void* data, uint64_t count) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return commands_;
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error_, data, count);
      case ZIP_SOURCE_STAT: {
        auto* status = static_cast<zip_stat_t*>(data);
        status->size = size_;
        status->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      case ZIP_SOURCE_OPEN:
        position_ = 0;
        open();
        return 0;
      case ZIP_SOURCE_CLOSE:
        close();
        return 0;
      case ZIP_SOURCE_READ:
        count = std::min(count, size_ - position_);
        if (count > 0) read(position_, data, count);
        position_ += count;
        return static_cast<int64_t>(count);
      case ZIP_SOURCE_WRITE:
        write(position_, {static_cast<const char*>(data), count});
        position_ += count;
        size_ = std::max(size_, position_);
        return static_cast<int64_t>(count);
      case ZIP_SOURCE_TELL:
      case ZIP_SOURCE_TELL_WRITE:
        return static_cast<int64_t>(position_);
      case ZIP_SOURCE_SEEK:
      case ZIP_SOURCE_SEEK_WRITE: {
        const int64_t to = zip_source_seek_compute_offset(position_, size_, data, count, &error_);
        if (to < 0) return -1;
        position_ = to;
        return 0;
      }
      default:  // Beginning, committing, rolling back and freeing are the owner's business.
        return 0;
    }
  }

  uint64_t size_;
  uint64_t position_ = 0;
  int64_t commands_;
  std::exception_ptr& failure_;
  zip_error_t error_{};
};

class SourceEndpoint final : public Endpoint {
 public:
  SourceEndpoint(const Source& source, std::exception_ptr& failure)
      : Endpoint(source.size(), ZIP_SOURCE_SUPPORTS_SEEKABLE, failure), source_(source) {}

 private:
  void read(uint64_t offset, void* buffer, size_t count) override {
    source_.read(offset, buffer, count);
  }

  const Source& source_;
};

class SinkEndpoint final : public Endpoint {
 public:
  SinkEndpoint(Sink& sink, std::exception_ptr& failure)
      : Endpoint(0, ZIP_SOURCE_SUPPORTS_WRITABLE, failure), sink_(sink) {}

 private:
  void write(uint64_t offset, std::string_view bytes) override {
    if (offset != next_) sink_.seek(offset);
    sink_.write(bytes);
    next_ = offset + bytes.size();
  }

  Sink& sink_;
  uint64_t next_ = 0;
};

class RecordEndpoint final : public Endpoint {
 public:
  RecordEndpoint(const ZipRecord& record, std::exception_ptr& failure)
      : Endpoint(record.size, ZIP_SOURCE_SUPPORTS_READABLE, failure), record_(record) {}

 private:
  void open() override { bytes_ = record_.bytes(); }
  void close() override { bytes_ = {}; }
  void read(uint64_t offset, void* buffer, size_t count) override {
    std::memcpy(buffer, static_cast<const char*>(bytes_.data()) + offset, count);
  }

  const ZipRecord& record_;
  Storage bytes_;
};

// The bytes before a record's data: the fixed fields, the name, the sizes again if they need 64
// bits, and the heading of the padding.
uint64_t header_size(const ZipRecord& record) {
  return 30 + record.name.size() + (record.size > UINT32_MAX ? 20 : 0) + 4;
}

}  // namespace

struct ZipReader::State {
  explicit State(const Source& source) : endpoint(source, failure) {}

  std::exception_ptr failure;
  SourceEndpoint endpoint;
  Archive archive;
};

ZipReader::ZipReader(const Source& source, Budget& budget)
    : state_(std::make_unique<State>(source)), budget_(budget) {
  std::string reason;
  state_->archive = state_->endpoint.open_archive(ZIP_RDONLY, reason);
  TORCH_CHECK(state_->archive, "it is cut short or damaged: failed finding central directory (",
              reason, ")");
}

ZipReader::~ZipReader() = default;

std::vector<std::string> ZipReader::names() const {
  zip_t* archive = state_->archive.get();
  std::vector<std::string> names;
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    if (const char* name = zip_get_name(archive, i, ZIP_FL_ENC_RAW)) names.emplace_back(name);
  }
  return names;
}

bool ZipReader::contains(const std::string& name) const {
  return zip_name_locate(state_->archive.get(), name.c_str(), ZIP_FL_ENC_RAW) >= 0;
}

Storage ZipReader::read(const std::string& name, uint64_t limit) const {
  zip_t* archive = state_->archive.get();
  zip_stat_t status;
  TORCH_CHECK(zip_stat(archive, name.c_str(), ZIP_FL_ENC_RAW, &status) == 0,
              "it is damaged: the record ", quote(name), " is missing");
  TORCH_CHECK(status.size <= limit, "the record ", quote(name), " has ", status.size,
              " bytes, and the limit is ", limit);
  budget_.spend(status.size);

  const Record record(zip_fopen_index(archive, status.index, 0));
  const auto check = [&](bool has_worked) {
    if (has_worked) return;
    if (state_->failure) std::rethrow_exception(state_->failure);
    zip_error_t* error = record ? zip_file_get_error(record.get()) : zip_get_error(archive);
    const int code = zip_error_code_zip(error);
    TORCH_CHECK(code != ZIP_ER_CRC, "it is damaged: the record ", quote(name),
                " has a bad checksum");
    TORCH_CHECK(false, "the record ", quote(name), " cannot be read: ",
                code == ZIP_ER_OK ? "its size is wrong" : zip_error_strerror(error));
  };
  check(record != nullptr);

  // Each piece is still in the cache when its checksum is taken.
  constexpr uint64_t kPiece = uint64_t{256} << 10;
  Storage bytes(status.size, GetCPUAllocator());
  for (uint64_t done = 0; done < status.size;) {
    const int64_t got = zip_fread(record.get(), static_cast<char*>(bytes.mutable_data()) + done,
                                  std::min(kPiece, status.size - done));
    check(got > 0);
    done += got;
  }
  // libzip compares the checksum when a read meets the end.
  char beyond = 0;
  const int64_t more = zip_fread(record.get(), &beyond, 1);
  // Python writes zeros after `set_crc32_options(False)`.
  check(more == 0 || (more < 0 && status.crc == 0));
  return bytes;
}

void write_zip(const std::vector<ZipRecord>& records, Sink& sink) {
  std::exception_ptr failure;
  SinkEndpoint output(sink, failure);
  std::deque<RecordEndpoint> inputs;
  std::string reason;
  Archive archive = output.open_archive(ZIP_CREATE | ZIP_TRUNCATE, reason);
  TORCH_CHECK(archive, reason);
  const auto check = [&](bool has_worked) {
    if (failure) std::rethrow_exception(failure);
    TORCH_CHECK(has_worked, zip_strerror(archive.get()));
  };

  constexpr uint16_t kPaddingField = 0x4246;  // The id that PyTorch pads with.
  constexpr std::array<uint8_t, 64> kPadding{};
  constexpr uint16_t kFirstDay = 1 << 5 | 1;  // One date for all, so equal values give equal files.
  uint64_t offset = 0;
  for (const ZipRecord& record : records) {
    zip_source_t* source = inputs.emplace_back(record, failure).new_source();
    const int64_t index = zip_file_add(archive.get(), record.name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    check(index >= 0);
    const auto padding = static_cast<uint16_t>(-(offset + header_size(record)) % kPadding.size());
    check(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0 &&
          zip_file_set_dostime(archive.get(), index, 0, kFirstDay, 0) == 0 &&
          zip_file_extra_field_set(archive.get(), index, kPaddingField, ZIP_EXTRA_FIELD_NEW,
                                   kPadding.data(), padding, ZIP_FL_LOCAL) == 0);
    offset += header_size(record) + padding + record.size;
  }
  // Closing frees the archive only if it works.
  const bool is_closed = zip_close(archive.get()) == 0;
  if (is_closed) std::ignore = archive.release();
  check(is_closed);
}

}  // namespace torch::serialize::detail
