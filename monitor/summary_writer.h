#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "taper/aten/ops/tensor.h"

namespace torch::monitor {
namespace detail {
class EventFile;
}  // namespace detail

/// Logs a run for `tensorboard --logdir`. Each value is in the file when its call returns, and
/// threads may share a writer. A slash in a tag groups its charts, as in "loss/train".
class SummaryWriter {
 public:
  /// Starts a new file in `log_dir`, which it makes if need be. For a run that resumes, TensorBoard
  /// hides what earlier files have from `purge_step` on.
  explicit SummaryWriter(const std::string& log_dir,
                         std::optional<int64_t> purge_step = std::nullopt);
  SummaryWriter(SummaryWriter&& other) noexcept;
  SummaryWriter& operator=(SummaryWriter&& other) noexcept;
  ~SummaryWriter();

  /// A number, or a tensor of one. TensorBoard keeps it as a float.
  void add_scalar(const std::string& tag, double value, int64_t step) const;
  void add_scalar(const std::string& tag, const Tensor& value, int64_t step) const;

  /// The spread of the finite elements of `values`, in bins of equal width. With none, it warns.
  void add_histogram(const std::string& tag, const Tensor& values, int64_t step,
                     int64_t bins = 64) const;

  /// An image of [height, width] or [channels, height, width], with 1 to 4 channels: grey, grey and
  /// alpha, RGB or RGBA. Bytes go from 0 to 255, and other dtypes from 0 to 1.
  void add_image(const std::string& tag, const Tensor& image, int64_t step) const;

  /// The file that it writes.
  const std::string& path() const;

 private:
  detail::EventFile& file() const;

  std::unique_ptr<detail::EventFile> file_;
};

}  // namespace torch::monitor
