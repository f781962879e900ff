#pragma once

#include <algorithm>
#include <cstdint>

#include "taper/aten/cpu/convolution/problem.h"
#include "taper/aten/cpu/matmul/matrix_copy.h"
#include "taper/aten/cpu/scratch.h"

namespace at::cpu {

/// A range of output positions: `height` lines of `width`, from (`z`, `y`, `x`) on.
struct OutputBox {
  int64_t z;
  int64_t y;
  int64_t x;
  int64_t height;
  int64_t width;
};

/// The input channels of one group of one image, with their padding in place, so that unfolding
/// needs no bounds checks.
///
/// Each line is split into phases by position modulo the stride. What one tap of the kernel reads
/// for a line of output is then a dense run, whatever the stride.
template <class T>
class PaddedImage {
 public:
  explicit PaddedImage(const ConvProblem& p)
      : p_(p),
        channels_(p.in_channels / p.groups),
        phase_(blocks_covering(p.padded_size(2), p.stride[2])),
        line_(phase_ * p.stride[2]),
        plane_(line_ * p.padded_size(1)),
        channel_(plane_ * p.padded_size(0)),
        values_(channels_ * channel_) {
    clear();
  }

  void clear() { std::fill_n(values_.data(), channels_ * channel_, T{0}); }

  /// Fills the interior from a [channels, positions] matrix.
  void load(Matrix<const T> image) {
    for_each_phase(image,
                   [&](Matrix<T> own, Matrix<const T> other) { copy_matrix<T>(own, other); });
  }

  /// Writes the interior to a [channels, positions] matrix.
  void store(Matrix<T> image) const {
    for_each_phase(image, [&](Matrix<T> own, Matrix<T> other) { copy_matrix<T>(other, own); });
  }

  /// Writes the patch of each position in `box` to a column of `patches`.
  void unfold(Matrix<T> patches, const OutputBox& box) const {
    for_each_tap(patches, box, [&](Matrix<T> own, Matrix<T> row) { copy_matrix<T>(row, own); });
  }

  /// The transpose of `unfold`: adds each column of `patches` to its patch.
  void fold(Matrix<T> patches, const OutputBox& box) {
    for_each_tap(patches, box, [&](Matrix<T> own, Matrix<T> row) { add_matrix<T>(own, row); });
  }

 private:
  int64_t offset(int64_t z, int64_t y, int64_t x) const {
    return z * plane_ + y * line_ + x % p_.stride[2] * phase_ + x / p_.stride[2];
  }

  /// Pairs each phase of each plane of the interior with the same elements of `image`.
  template <class Element, class Visit>
  void for_each_phase(Matrix<Element> image, Visit visit) const {
    const auto [depth, height, width] = p_.input;
    const int64_t stride = p_.stride[2];
    for (int64_t x = 0; x < std::min(stride, width); ++x) {
      T* own = values_.data() + offset(p_.padding[0], p_.padding[1], p_.padding[2] + x);
      const int64_t count = blocks_covering(width - x, stride);
      for (int64_t channel = 0; channel < channels_; ++channel) {
        for (int64_t z = 0; z < depth; ++z) {
          Element* other = &image(channel, z * height * width + x);
          visit(Matrix<T>{own + channel * channel_ + z * plane_, height, count, line_, 1},
                Matrix<Element>{other, height, count, width * image.col_stride,
                                stride * image.col_stride});
        }
      }
    }
  }

  /// Pairs what each tap reads for `box` with that tap's row of `patches`.
  template <class Visit>
  void for_each_tap(Matrix<T> patches, const OutputBox& box, Visit visit) const {
    const int64_t taps = volume(p_.kernel);
    const auto position = [&](int dim, int64_t output, int64_t tap) {
      return output * p_.stride[dim] + tap * p_.dilation[dim];
    };
    for (int64_t z = 0, tap = 0; z < p_.kernel[0]; ++z) {
      for (int64_t y = 0; y < p_.kernel[1]; ++y) {
        for (int64_t x = 0; x < p_.kernel[2]; ++x, ++tap) {
          T* own = values_.data() +
                   offset(position(0, box.z, z), position(1, box.y, y), position(2, box.x, x));
          for (int64_t channel = 0; channel < channels_; ++channel) {
            visit(
                Matrix<T>{own + channel * channel_, box.height, box.width, p_.stride[1] * line_, 1},
                row_major(&patches(channel * taps + tap, 0), box.height, box.width));
          }
        }
      }
    }
  }

  const ConvProblem& p_;
  int64_t channels_;
  // The distances between phases, lines, planes and channels.
  int64_t phase_;
  int64_t line_;
  int64_t plane_;
  int64_t channel_;
  Scratch<T> values_;
};

}  // namespace at::cpu
