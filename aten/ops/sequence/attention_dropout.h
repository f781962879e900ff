// Dropout of attention's weights, without a mask of their size.
//
// Each query and each key draws a 32-bit code, and a weight is kept if a hash of its two codes lies
// above a threshold. So any part of the mask can be made again, by a kernel or from other ops. The
// exclusive or of the codes makes any three weights independent, and the hash hides how a fourth
// follows from them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace at {

struct AttentionDropout {
  /// The hash multiplies by the first, folds the upper half onto the lower, and multiplies again.
  static constexpr int32_t kFirstFactor = 0x2c9277b5, kSecondFactor = 0x5f356495;
  static constexpr int kFold = 16;

  explicit AttentionDropout(double probability)
      : threshold(static_cast<int32_t>(
            std::min<double>((probability - 0.5) * 0x1p32, std::numeric_limits<int32_t>::max()))),
        gain(probability < 1 ? 1 / (1 - probability) : 0) {}

  int32_t threshold;
  double gain;  ///< What a kept weight is multiplied by.
};

}  // namespace at
