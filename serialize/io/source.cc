#include "taper/serialize/io/source.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "taper/aten/core/error.h"
#include "taper/serialize/io/descriptor.h"

namespace torch::serialize::detail {
namespace {

Source rest_of(std::istream& stream) {
  std::ostringstream buffer;
  buffer << stream.rdbuf();
  const auto bytes = std::make_shared<std::string>(std::move(buffer).str());
  return {bytes->size(), [bytes](uint64_t offset, void* into, size_t count) {
            return bytes->copy(static_cast<char*>(into), count, offset);
          }};
}

std::shared_ptr<char> map_privately(const Descriptor& file, size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file.number(), 0);
  TORCH_CHECK(start != MAP_FAILED, "mapping it failed: ", std::strerror(errno));
  return {static_cast<char*>(start), [size](char* bytes) { munmap(bytes, size); }};
}

}  // namespace

Source Source::of_file(const std::string& path, bool is_mapped) {
  struct stat status{};
  TORCH_CHECK(stat(path.c_str(), &status) == 0, "open file failed: ", std::strerror(errno));
  TORCH_CHECK(!S_ISDIR(status.st_mode),
              "it is a folder; name the file in it, such as model.safetensors");
  if (!S_ISREG(status.st_mode)) {
    TORCH_CHECK(S_ISFIFO(status.st_mode), "it is neither a file nor a pipe");
    std::ifstream pipe(path, std::ios::binary);
    return of_stream(pipe);
  }
  const auto file = std::make_shared<Descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // A save may have replaced the file since the first look.
  TORCH_CHECK(file->is_open() && fstat(file->number(), &status) == 0,
              "open file failed: ", std::strerror(errno));
  const auto read = [file](uint64_t offset, void* into, size_t count) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(pread(file->number(), into, count, static_cast<off_t>(offset)));
    TORCH_CHECK(got >= 0, "reading failed: ", std::strerror(errno));
    return static_cast<size_t>(got);
  };
  Source source(status.st_size, read, /*is_thread_safe=*/true);
  if (is_mapped && source.size_ > 0) source.mapping_ = map_privately(*file, source.size_);
  return source;
}

Source Source::of_memory(std::string_view bytes) {
  const auto read = [bytes](uint64_t offset, void* into, size_t count) {
    return bytes.copy(static_cast<char*>(into), count, offset);
  };
  return {bytes.size(), read, /*is_thread_safe=*/true};
}

Source Source::of_stream(std::istream& stream) {
  TORCH_CHECK(!stream.fail(), "the stream has failed, or could not be opened");
  std::streambuf* buffer = stream.rdbuf();
  const std::streamoff size = buffer->pubseekoff(0, std::ios::end, std::ios::in);
  if (size < 0) return rest_of(stream);
  const auto read = [buffer](uint64_t offset, void* into, size_t count) {
    TORCH_CHECK(buffer->pubseekpos(static_cast<std::streamoff>(offset), std::ios::in) != -1,
                "the stream could not seek");
    return static_cast<size_t>(
        buffer->sgetn(static_cast<char*>(into), static_cast<std::streamsize>(count)));
  };
  return {static_cast<uint64_t>(size), read};
}

void Source::read(uint64_t offset, void* buffer, size_t count) const {
  TORCH_CHECK(offset <= size_ && count <= size_ - offset, "it is cut short, at ", size_, " bytes");
  for (size_t done = 0; done < count;) {
    const size_t got = read_(offset + done, static_cast<char*>(buffer) + done, count - done);
    TORCH_CHECK(got > 0, "it was cut short while it was being read");
    done += got;
  }
}

std::string Source::read(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  read(offset, bytes.data(), count);
  return bytes;
}

Storage Source::lend(uint64_t offset, size_t count) const {
  if (!mapping_ || offset > size_ || count > size_ - offset) return {};
  using Share = std::shared_ptr<char>;
  const auto release = [](void* share) { delete static_cast<Share*>(share); };
  return {DataPtr(mapping_.get() + offset, new Share(mapping_), release, kCPU), count};
}

}  // namespace torch::serialize::detail
