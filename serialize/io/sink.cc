#include "taper/serialize/io/sink.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "taper/aten/core/error.h"
#include "taper/serialize/io/descriptor.h"

namespace torch::serialize::detail {
namespace {

namespace fs = std::filesystem;

void check(bool has_worked, const char* action) {
  TORCH_CHECK(has_worked, action, " failed: ", std::strerror(errno));
}

class MemorySink final : public Sink {
 public:
  void write(std::string_view more) override {
    const size_t overwritten = more.copy(bytes.data() + position_, bytes.size() - position_);
    bytes.insert(bytes.end(), more.begin() + overwritten, more.end());
    position_ += more.size();
  }
  void seek(uint64_t offset) override { position_ = offset; }

  std::vector<char> bytes;

 private:
  size_t position_ = 0;
};

class FileSink final : public Sink {
 public:
  explicit FileSink(const Descriptor& file) : file_(file.number()) {}

  // libzip writes 8 KiB at a time, which is too little for a system call.
  void write(std::string_view bytes) override {
    constexpr size_t kBufferBytes = size_t{256} << 10;
    if (buffer_.size() + bytes.size() > kBufferBytes) flush();
    if (bytes.size() > kBufferBytes) return write_through(bytes);
    buffer_ += bytes;
  }

  void seek(uint64_t offset) override {
    flush();
    check(lseek(file_, static_cast<off_t>(offset), SEEK_SET) >= 0, "seeking");
  }

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

 private:
  void write_through(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = TEMP_FAILURE_RETRY(::write(file_, bytes.data(), bytes.size()));
      check(written > 0, "writing");
      bytes.remove_prefix(written);
    }
  }

  int file_;
  std::string buffer_;
};

// The file behind any symbolic links, which need not exist yet.
fs::path follow_links(fs::path path) {
  for (int hops = 0; fs::is_symlink(path); ++hops) {
    TORCH_CHECK(hops < 40, "its symbolic links form a loop");
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// Waits until no other save holds `file`, and says whether it is then still the one at `path`. A
// file system without locks only loses the waiting.
bool lock(const Descriptor& file, const fs::path& path) {
  TEMP_FAILURE_RETRY(flock(file.number(), LOCK_EX));
  struct stat held{}, named{};
  return fstat(file.number(), &held) == 0 && lstat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

// Every save of one file drafts it under the same name, so killed saves leave one draft between
// them, which the next save removes. The lock tells that from a draft that is being written.
Descriptor create_draft(const fs::path& path) {
  while (true) {
    Descriptor created(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (created.is_open()) {
      if (lock(created, path)) return created;
      continue;
    }
    check(errno == EEXIST, "creating a file in its folder");
    const Descriptor found(open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    TORCH_CHECK(found.is_open() || errno == ENOENT, path, " is in the way: ", std::strerror(errno));
    if (found.is_open() && lock(found, path)) check(unlink(path.c_str()) == 0, "removing a draft");
  }
}

// For what must not be replaced, such as a pipe or a device, or has no name to replace.
void write_in_place(const std::string& path, Writer writer) {
  const std::vector<char> bytes = write_to_memory(writer);
  const Descriptor device(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  check(device.is_open(), "opening it");
  FileSink sink(device);
  sink.write({bytes.data(), bytes.size()});
  sink.flush();
}

}  // namespace

std::vector<char> write_to_memory(Writer writer) {
  MemorySink sink;
  writer(sink);
  return std::move(sink.bytes);
}

void replace_file(const std::string& path, Writer writer) {
  TORCH_CHECK(!path.empty(), "a file needs a name");
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || !fs::exists(follow_links(path))))
    return write_in_place(path, writer);
  if (exists) check(access(path.c_str(), W_OK) == 0, "opening it");

  const fs::path target = fs::absolute(follow_links(path));
  const fs::path folder = target.parent_path();
  TORCH_CHECK(fs::is_directory(folder), "Parent directory ", folder.string(), " does not exist");
  const fs::path draft = folder / ("." + target.filename().string().substr(0, 240) + ".partial");

  const Descriptor file = create_draft(draft);
  absl::Cleanup discard = [&] { unlink(draft.c_str()); };
  // Some file systems have no permissions, and then there are none to keep.
  if (exists) fchmod(file.number(), old.st_mode & ACCESSPERMS);
  FileSink sink(file);
  writer(sink);
  sink.flush();
  // The contents must be on the disk before the name is.
  check(fsync(file.number()) == 0, "writing");
  check(rename(draft.c_str(), target.c_str()) == 0, "replacing it");
  std::move(discard).Cancel();
  fsync(Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).number());
}

}  // namespace torch::serialize::detail
