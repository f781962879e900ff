#pragma once

#include <cstdint>

// Note [Winograd convolution]
// A 4x4 tile of output is `At [(G w Gt) * (Bt x B)] A` for a 3x3 filter `w` and a 6x6 tile of input
// `x`, where `*` multiplies elements (Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks"). Summed over channels, that is 36 matrix products with a quarter of the
// multiplications of the direct sum. The backward pass applies the transposes of the same maps.

namespace at::cpu::winograd {

inline constexpr int64_t kFilterSide = 3;
inline constexpr int64_t kOutputSide = 4;
inline constexpr int64_t kInputSide = kOutputSide + kFilterSide - 1;
inline constexpr int64_t kPlanes = kInputSide * kInputSide;

/// Square tiles of pixels, a pixel being `channels` adjacent values.
struct Tiles {
  float* pixels;
  /// For each tile, the offset from `pixels` of each of its pixels, row by row.
  const int32_t* offsets;
  int64_t count;
  /// A multiple of the vector length.
  int64_t channels;
};

/// Transformed tiles: `kPlanes` row-major [count, channels] matrices, `stride` apart.
struct Planes {
  float* data;
  int64_t stride;
};

/// The three maps and their transposes. Those that write tiles return whether all was finite.
struct Transforms {
  void (*from_input)(Planes, Tiles);
  void (*from_filter)(Planes, Tiles);
  void (*from_grad_output)(Planes, Tiles);
  /// Also adds one value of `bias` per channel.
  bool (*to_output)(Tiles, Planes, const float* bias);
  /// Adds to the pixels, since input tiles overlap.
  bool (*add_to_grad_input)(Tiles, Planes);
  bool (*to_grad_filter)(Tiles, Planes);
};

/// The transforms for the instruction set in use.
const Transforms& transforms();

}  // namespace at::cpu::winograd
