#include "taper/data/mnist.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace torch::data::datasets {
namespace {

constexpr int64_t kSide = 28;
constexpr int kClasses = 10;

// An IDX file of bytes: a magic number that gives the rank, big-endian sizes, and the elements.
class IdxFile {
 public:
  // Opens "<stem>-idx<rank>-ubyte" and reads its header.
  IdxFile(const std::string& stem, int rank) : path_(find(stem, rank)) {
    file_.reset(gzopen(path_.c_str(), "rbe"));
    TORCH_CHECK(file_, "MNIST: cannot open ", path_, ": ", std::strerror(errno));
    const int64_t magic = read_integer();
    const int64_t expected = kByteMagic + rank;
    TORCH_CHECK(magic == expected, "MNIST: ", path_, " starts with the magic number ", magic, " (",
                describe(magic), ") but its name calls for ", expected, " (", describe(expected),
                ")");
    for (int d = 0; d < rank; ++d) sizes_.push_back(read_integer());
  }

  const std::string& path() const { return path_; }
  const std::vector<int64_t>& sizes() const { return sizes_; }

  // The remainder of the file, which must be `count` bytes.
  std::vector<uint8_t> read_elements(size_t count) {
    // Memory grows with what the file delivers, so a false header cannot exhaust it.
    constexpr size_t kChunk = 1 << 20;
    std::vector<uint8_t> elements;
    while (elements.size() < count) {
      const size_t start = elements.size();
      elements.resize(std::min(count, start + kChunk));
      const size_t end = start + read(&elements[start], elements.size() - start);
      TORCH_CHECK(end == elements.size(), "MNIST: ", path_, " is cut short: it holds ", end,
                  " of the ", count, " bytes that its header announces; download it again");
    }
    // Reading on to the end also has zlib verify the checksum.
    uint8_t surplus = 0;
    TORCH_CHECK(read(&surplus, 1) == 0, "MNIST: ", path_, " holds more than the ", count,
                " bytes that its header announces; download it again");
    return elements;
  }

 private:
  static constexpr int64_t kByteMagic = 0x800;

  static const char* describe(int64_t magic) {
    if (magic == kByteMagic + 1) return "labels";
    return magic == kByteMagic + 3 ? "images" : "not an MNIST file";
  }

  static std::string find(const std::string& stem, int rank) {
    // The original archives store names with a dot, which some tools restore when they unpack.
    const std::string usual = c10::str(stem, "-idx", rank, "-ubyte");
    const std::string dotted = c10::str(stem, ".idx", rank, "-ubyte");
    for (const std::string& path : {usual, usual + ".gz", dotted, dotted + ".gz"}) {
      if (access(path.c_str(), F_OK) == 0) return path;
    }
    TORCH_CHECK(false, "MNIST: found neither ", usual, " nor ", usual,
                ".gz; pass the folder that holds the dataset's four files");
  }

  // Reads up to `count` bytes, and fewer only where the file ends.
  size_t read(uint8_t* destination, size_t count) {
    const int delivered = gzread(file_.get(), destination, static_cast<unsigned>(count));
    int status = Z_OK;
    const char* path_and_reason = gzerror(file_.get(), &status);
    TORCH_CHECK(status != Z_BUF_ERROR, "MNIST: ", path_, " is cut short; download it again");
    TORCH_CHECK(status == Z_OK, "MNIST: cannot read ", path_and_reason);
    return delivered;
  }

  int64_t read_integer() {
    uint8_t bytes[4];
    TORCH_CHECK(read(bytes, sizeof bytes) == sizeof bytes, "MNIST: ", path_,
                " is cut short within its header; download it again");
    return int64_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
  }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::vector<int64_t> sizes_;
};

}  // namespace

MNIST::MNIST(const std::string& root, Mode mode) : mode_(mode) {
  const char* separator = root.empty() || root.ends_with('/') ? "" : "/";
  const std::string stem = root + separator + (is_train() ? "train" : "t10k");
  IdxFile image_file(stem + "-images", 3);
  IdxFile label_file(stem + "-labels", 1);

  const std::vector<int64_t>& sizes = image_file.sizes();
  const int64_t count = sizes[0];
  TORCH_CHECK(sizes[1] == kSide && sizes[2] == kSide, "MNIST: ", image_file.path(),
              " has images of ", sizes[1], " by ", sizes[2], " pixels, not 28 by 28");
  TORCH_CHECK(count > 0, "MNIST: ", image_file.path(), " has no images");
  TORCH_CHECK(count == label_file.sizes()[0], "MNIST: ", image_file.path(), " has ", count,
              " images but ", label_file.path(), " has ", label_file.sizes()[0],
              " labels; they belong to different sets");

  std::vector<uint8_t> labels = label_file.read_elements(count);
  const auto largest = std::max_element(labels.begin(), labels.end());
  TORCH_CHECK(*largest < kClasses, "MNIST: ", label_file.path(), " gives image ",
              largest - labels.begin(), " the label ", int{*largest}, ", outside 0 to 9");
  targets_ = at::from_blob(labels.data(), {count}, kByte).to(kLong);

  std::vector<uint8_t> pixels = image_file.read_elements(count * kSide * kSide);
  images_ = at::from_blob(pixels.data(), {count, 1, kSide, kSide}, kByte).to(kFloat).div_(255);
}

Example<> MNIST::get(size_t index) {
  TORCH_CHECK_INDEX(index < *size(), "MNIST: index ", index, " is out of range for ", *size(),
                    " images");
  const auto row = static_cast<int64_t>(index);
  return {images_.select(0, row), targets_.select(0, row)};
}

std::optional<size_t> MNIST::size() const { return images_.size(0); }

}  // namespace torch::data::datasets
