#include "taper/monitor/summary_writer.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "taper/aten/ops/functions.h"
#include "taper/monitor/event_file.h"
#include "taper/serialize/io/text.h"

namespace torch::monitor {
namespace {

using detail::Message;

// The numbers of the fields, from TensorBoard's event.proto and summary.proto.
enum EventField : uint8_t { kSummary = 5, kSessionLog = 7 };
enum ValueField : uint8_t { kTag = 1, kSimpleValue = 2, kImage = 4, kHistogram = 5 };
enum ImageField : uint8_t { kHeight = 1, kWidth, kColorspace, kEncoded };
enum HistogramField : uint8_t { kMin = 1, kMax, kCount, kSum, kSumOfSquares, kLimits, kBuckets };
constexpr int kValue = 1, kStatus = 1, kStart = 1;

Message summary(const std::string& tag, Message value) {
  TORCH_CHECK_VALUE(!tag.empty() && serialize::detail::is_utf8(tag), "SummaryWriter: the tag ",
                    serialize::detail::quote(tag), " must be UTF-8 and not empty");
  return Message().message(kSummary, Message().message(kValue, value.text(kTag, tag)));
}

Tensor plain(const char* method, const Tensor& tensor) {
  TORCH_CHECK_TYPE(!tensor.is_complex(), method, ": got a complex tensor; log its abs() or real()");
  const Tensor values = tensor.detach();
  if (values.is_quantized()) return values.dequantize();
  return (values.is_encoded() ? values.to_dense() : values).cpu();
}

Message histogram(std::span<const double> values, int64_t bins) {
  const auto [low, high] = std::ranges::minmax(values);
  if (low == high) bins = 1;
  // An empty first bucket gives the second its lower edge.
  std::vector<double> limits, counts(bins + 1);
  for (int64_t i = 0; i <= bins; ++i) {
    limits.push_back(std::lerp(low, high, static_cast<double>(i) / static_cast<double>(bins)));
  }
  for (const double value : values) {
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin()];
  }
  return Message()
      .real(kMin, low)
      .real(kMax, high)
      .real(kCount, static_cast<double>(values.size()))
      .real(kSum, std::reduce(values.begin(), values.end()))
      .real(kSumOfSquares, std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0))
      .reals(kLimits, limits)
      .reals(kBuckets, counts);
}

// From contiguous bytes of [height, width, channels].
std::string encode_png(const Tensor& pixels) {
  constexpr std::array<uint32_t, 4> kFormats = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                                PNG_FORMAT_RGBA};
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = pixels.size(0);
  image.width = pixels.size(1);
  image.format = kFormats.at(pixels.size(2) - 1);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  TORCH_CHECK(png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.const_data_ptr(), 0,
                                        nullptr),
              "add_image: ", std::string(image.message));
  bytes.resize(size);
  return bytes;
}

}  // namespace

SummaryWriter::SummaryWriter(const std::string& log_dir, std::optional<int64_t> purge_step)
    : file_(std::make_unique<detail::EventFile>(log_dir)) {
  if (!purge_step) return;
  file_->append(*purge_step, Message().message(kSessionLog, Message().integer(kStatus, kStart)));
}

SummaryWriter::SummaryWriter(SummaryWriter&& other) noexcept = default;
SummaryWriter& SummaryWriter::operator=(SummaryWriter&& other) noexcept = default;
SummaryWriter::~SummaryWriter() = default;

detail::EventFile& SummaryWriter::file() const {
  TORCH_CHECK(file_, "SummaryWriter: it has been moved from");
  return *file_;
}

const std::string& SummaryWriter::path() const { return file().path(); }

void SummaryWriter::add_scalar(const std::string& tag, double value, int64_t step) const {
  file().append(step, summary(tag, Message().real(kSimpleValue, static_cast<float>(value))));
}

void SummaryWriter::add_scalar(const std::string& tag, const Tensor& value, int64_t step) const {
  TORCH_CHECK_VALUE(value.numel() == 1, "add_scalar: '", tag, "' has the sizes ", value.sizes(),
                    ", not one element; reduce it, or use add_histogram");
  add_scalar(tag, plain("add_scalar", value).item<double>(), step);
}

void SummaryWriter::add_histogram(const std::string& tag, const Tensor& values, int64_t step,
                                  int64_t bins) const {
  constexpr int64_t kMaxBins = 1'000'000;
  TORCH_CHECK_VALUE(bins >= 1 && bins <= kMaxBins, "add_histogram: bins is ", bins,
                    " but must be from 1 to ", kMaxBins);
  const Tensor all = plain("add_histogram", values).to(kDouble);
  const Tensor finite = all.masked_select(all.isfinite());
  // A run that diverges should not end for the sake of its log.
  if (finite.numel() == 0) {
    TORCH_WARN("add_histogram: '", tag, "' has no finite values at step ", step);
    return;
  }
  const std::span numbers(finite.const_data_ptr<double>(), finite.numel());
  file().append(step, summary(tag, Message().message(kHistogram, histogram(numbers, bins))));
}

void SummaryWriter::add_image(const std::string& tag, const Tensor& image, int64_t step) const {
  constexpr int64_t kMaxSide = 16384;
  const Tensor planes = image.dim() == 2 ? image.unsqueeze(0) : image;
  TORCH_CHECK_VALUE(planes.dim() == 3 && planes.numel() > 0 && planes.size(0) <= 4 &&
                        std::max(planes.size(1), planes.size(2)) <= kMaxSide,
                    "add_image: '", tag, "' has the sizes ", image.sizes(),
                    " but must be [height, width] or [1 to 4 channels, height, width], with sides "
                    "from 1 to ",
                    kMaxSide);
  Tensor pixels = plain("add_image", planes).permute({1, 2, 0});
  if (pixels.scalar_type() != kByte) {
    pixels = pixels.to(kFloat).nan_to_num().clamp(0, 1).mul(255).round().to(kByte);
  }
  const Message encoded = Message()
                              .integer(kHeight, pixels.size(0))
                              .integer(kWidth, pixels.size(1))
                              .integer(kColorspace, pixels.size(2))
                              .text(kEncoded, encode_png(pixels.contiguous()));
  file().append(step, summary(tag, Message().message(kImage, encoded)));
}

}  // namespace torch::monitor
