#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <stdlib.h>
#include <zlib.h>

#include <cstdint>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <string>

#include "taper/data/data.h"

namespace torch::data::datasets {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kImages = "train-images-idx3-ubyte";
constexpr const char* kLabels = "train-labels-idx1-ubyte";

std::string header(std::initializer_list<uint32_t> numbers) {
  std::string bytes;
  for (uint32_t number : numbers) {
    for (int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  }
  return bytes;
}

// Two images whose pixels count upwards, wrapping at 256.
std::string two_images() {
  std::string bytes = header({2051, 2, 28, 28});
  for (int i = 0; i < 2 * 28 * 28; ++i) bytes += static_cast<char>(i);
  return bytes;
}

std::string two_labels() { return header({2049, 2}) + "\x09\x04"; }

class Mnist : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }

  void write(const std::string& name, const std::string& bytes) {
    std::ofstream(folder_ + "/" + name, std::ios::binary) << bytes;
  }

  std::string gzipped(const std::string& bytes) {
    const std::string path = folder_ + "/scratch";
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    std::ifstream stream(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  // What the reader says about these two files.
  std::string complaint(const std::string& images, const std::string& labels) {
    write(kImages, images);
    write(kLabels, labels);
    try {
      MNIST dataset(folder_);
    } catch (const c10::Error& error) {
      return error.what();
    }
    return "none";
  }

  std::string folder_ = testing::TempDir() + "mnist-XXXXXX";
};

TEST_F(Mnist, ScalesPixelsAndKeepsLabels) {
  write(kImages, two_images());
  write(kLabels, two_labels());
  MNIST dataset(folder_);
  EXPECT_TRUE(dataset.is_train());
  EXPECT_EQ(dataset.size(), 2U);
  EXPECT_TRUE(dataset.targets().equal(torch::tensor({9, 4})));
  const Example<> second = dataset.get(1);
  EXPECT_EQ(second.data.sizes(), IntArrayRef({1, 28, 28}));
  EXPECT_EQ(second.data[0][2][3].item<float>(), (784 + 2 * 28 + 3) % 256 / 255.f);
  EXPECT_EQ(second.target.item<int64_t>(), 4);
  EXPECT_THROW(dataset.get(2), c10::IndexError);
}

TEST_F(Mnist, ReadsGzippedFilesAndDottedNames) {
  write(kImages, two_images());
  write(kLabels, two_labels());
  write("t10k-images-idx3-ubyte.gz", gzipped(two_images()));
  write("t10k-labels.idx1-ubyte", two_labels());
  const MNIST test(folder_ + "/", MNIST::Mode::kTest);
  EXPECT_FALSE(test.is_train());
  EXPECT_TRUE(test.images().equal(MNIST(folder_).images()));
}

TEST_F(Mnist, NamesAMissingFile) {
  write(kImages, two_images());
  EXPECT_THAT([&] { MNIST dataset(folder_); },
              testing::ThrowsMessage<c10::Error>(HasSubstr(kLabels)));
}

TEST_F(Mnist, NamesAShortFile) {
  for (const std::string& whole : {two_images(), gzipped(two_images())}) {
    for (size_t length : {size_t{0}, size_t{3}, size_t{15}, size_t{100}, whole.size() - 1}) {
      EXPECT_THAT(complaint(whole.substr(0, length), two_labels()),
                  AllOf(HasSubstr(kImages), HasSubstr("cut short")))
          << length << " of " << whole.size() << " bytes";
    }
  }
}

TEST_F(Mnist, NamesAFileWithSurplusBytes) {
  EXPECT_THAT(complaint(two_images(), two_labels() + "\n"),
              AllOf(HasSubstr(kLabels), HasSubstr("more than")));
}

TEST_F(Mnist, NamesAFileWithAWrongChecksum) {
  std::string images = gzipped(two_images());
  images[images.size() - 8] ^= 1;
  EXPECT_THAT(complaint(images, two_labels()), AllOf(HasSubstr(kImages), HasSubstr("check")));
}

TEST_F(Mnist, NamesAFileThatHoldsSomethingElse) {
  EXPECT_THAT(complaint(two_labels(), two_images()),
              AllOf(HasSubstr(kImages), HasSubstr("2049 (labels)")));
  EXPECT_THAT(complaint(two_images(), "<html>Not found</html>"),
              AllOf(HasSubstr(kLabels), HasSubstr("not an MNIST file")));
  EXPECT_THAT(complaint(header({2051, 2, 32, 32}), two_labels()),
              AllOf(HasSubstr(kImages), HasSubstr("32 by 32")));
  EXPECT_THAT(complaint(two_images(), header({2049, 2}) + "\x01\x0a"),
              AllOf(HasSubstr(kLabels), HasSubstr("label 10")));
}

TEST_F(Mnist, NamesBothFilesWhenTheirCountsDiffer) {
  EXPECT_THAT(complaint(two_images(), header({2049, 1}) + "\x01"),
              AllOf(HasSubstr(kImages), HasSubstr(kLabels)));
}

TEST_F(Mnist, HugeCountInTheHeaderAllocatesNothingForIt) {
  EXPECT_THAT(complaint(header({2051, UINT32_MAX, 28, 28}), header({2049, UINT32_MAX})),
              HasSubstr("cut short"));
}

}  // namespace
}  // namespace torch::data::datasets
