#include "taper/aten/cpu/convolution/winograd_transforms.h"

#include <cmath>
#include <cstdint>

#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/convolution/winograd_transforms.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

using winograd::Planes;
using winograd::Tiles;
using V = Vec<float>;

// The interpolation points are 0, ±p, ±q and infinity. These are exact in binary, and give a
// fraction of the rounding error of the textbook's 1 and 2.
constexpr float kP = 0.625F, kP2 = kP * kP;
constexpr float kQ = 1.5F, kQ2 = kQ * kQ;

// Lagrange's denominators at 0, ±p and ±q, inverted.
constexpr float kScale0 = 1 / (kP2 * kQ2);
constexpr float kScaleP = 1 / (2 * kP2 * (kP2 - kQ2));
constexpr float kScaleQ = 1 / (2 * kQ2 * (kQ2 - kP2));

HWY_INLINE V plus_times(V x, float factor, V y) { return mul_add(V(factor), y, x); }

// Each map below acts on one row or column of a tile.

/// Bt, whose rows are the polynomials that vanish at all points but one.
HWY_INLINE void input_map(const V (&x)[6], V (&y)[6]) {
  const V even_p = plus_times(x[4], -kQ2, x[2]), odd_p = plus_times(x[3], -kQ2, x[1]);
  const V even_q = plus_times(x[4], -kP2, x[2]), odd_q = plus_times(x[3], -kP2, x[1]);
  y[0] = plus_times(plus_times(x[4], -(kP2 + kQ2), x[2]), kP2 * kQ2, x[0]);
  y[1] = plus_times(even_p, kP, odd_p);
  y[2] = plus_times(even_p, -kP, odd_p);
  y[3] = plus_times(even_q, kQ, odd_q);
  y[4] = plus_times(even_q, -kQ, odd_q);
  y[5] = plus_times(plus_times(x[5], -(kP2 + kQ2), x[3]), kP2 * kQ2, x[1]);
}

/// B.
HWY_INLINE void grad_input_map(const V (&y)[6], V (&x)[6]) {
  const V even_p = y[1] + y[2], odd_p = (y[1] - y[2]) * kP;
  const V even_q = y[3] + y[4], odd_q = (y[3] - y[4]) * kQ;
  x[0] = y[0] * (kP2 * kQ2);
  x[1] = plus_times(plus_times(y[5] * (kP2 * kQ2), -kQ2, odd_p), -kP2, odd_q);
  x[2] = plus_times(plus_times(y[0] * -(kP2 + kQ2), -kQ2, even_p), -kP2, even_q);
  x[3] = plus_times(odd_p + odd_q, -(kP2 + kQ2), y[5]);
  x[4] = y[0] + even_p + even_q;
  x[5] = y[5];
}

/// G, which evaluates a quadratic at the points and scales it.
HWY_INLINE void filter_map(const V (&x)[3], V (&y)[6]) {
  const V even_p = plus_times(x[0], kP2, x[2]), even_q = plus_times(x[0], kQ2, x[2]);
  y[0] = x[0] * kScale0;
  y[1] = plus_times(even_p, kP, x[1]) * kScaleP;
  y[2] = plus_times(even_p, -kP, x[1]) * kScaleP;
  y[3] = plus_times(even_q, kQ, x[1]) * kScaleQ;
  y[4] = plus_times(even_q, -kQ, x[1]) * kScaleQ;
  y[5] = x[2];
}

/// Gt.
HWY_INLINE void grad_filter_map(const V (&y)[6], V (&x)[3]) {
  const V even_p = (y[1] + y[2]) * kScaleP, even_q = (y[3] + y[4]) * kScaleQ;
  x[0] = plus_times(even_p + even_q, kScale0, y[0]);
  x[1] = plus_times((y[1] - y[2]) * (kP * kScaleP), kQ * kScaleQ, y[3] - y[4]);
  x[2] = plus_times(plus_times(y[5], kP2, even_p), kQ2, even_q);
}

/// A, which evaluates a cubic at the points.
HWY_INLINE void grad_output_map(const V (&x)[4], V (&y)[6]) {
  const V even_p = plus_times(x[0], kP2, x[2]), odd_p = plus_times(x[1], kP2, x[3]);
  const V even_q = plus_times(x[0], kQ2, x[2]), odd_q = plus_times(x[1], kQ2, x[3]);
  y[0] = x[0];
  y[1] = plus_times(even_p, kP, odd_p);
  y[2] = plus_times(even_p, -kP, odd_p);
  y[3] = plus_times(even_q, kQ, odd_q);
  y[4] = plus_times(even_q, -kQ, odd_q);
  y[5] = x[3];
}

/// At.
HWY_INLINE void output_map(const V (&y)[6], V (&x)[4]) {
  const V even_p = y[1] + y[2], odd_p = (y[1] - y[2]) * kP;
  const V even_q = y[3] + y[4], odd_q = (y[3] - y[4]) * kQ;
  x[0] = y[0] + even_p + even_q;
  x[1] = odd_p + odd_q;
  x[2] = plus_times(even_p * kP2, kQ2, even_q);
  x[3] = plus_times(plus_times(y[5], kP2, odd_p), kQ2, odd_q);
}

/// Applies `kMap` to the columns and then the rows of a tile, for one vector of channels. `load`
/// and `store` take an element's row-major position. Returns the sum of what it stores.
template <int kIn, int kOut, auto kMap, class Load, class Store>
HWY_INLINE V transform_tile(Load load, Store store) {
  V columns[kIn][kOut];
  V in[kIn];
#pragma GCC unroll 6
  for (int col = 0; col < kIn; ++col) {
#pragma GCC unroll 6
    for (int row = 0; row < kIn; ++row) in[row] = load(row * kIn + col);
    kMap(in, columns[col]);
  }
  V total = 0;
#pragma GCC unroll 6
  for (int row = 0; row < kOut; ++row) {
    V out[kOut];
#pragma GCC unroll 6
    for (int col = 0; col < kIn; ++col) in[col] = columns[col][row];
    kMap(in, out);
    V sum = out[0];
#pragma GCC unroll 6
    for (int col = 0; col < kOut; ++col) {
      store(row * kOut + col, out[col]);
      if (col > 0) sum = sum + out[col];
    }
    total = total + sum;
  }
  return total;
}

template <int kSide, auto kMap>
void gather(Planes planes, Tiles tiles) {
  for (int64_t tile = 0; tile < tiles.count; ++tile) {
    const int32_t* offsets = tiles.offsets + tile * kSide * kSide;
    for (int64_t channel = 0; channel < tiles.channels; channel += V::kLanes) {
      const float* pixels = tiles.pixels + channel;
      float* values = planes.data + tile * tiles.channels + channel;
      transform_tile<kSide, winograd::kInputSide, kMap>(
          [&](int i) { return V::load(pixels + offsets[i]); },
          [&](int i, V value) { value.store(values + i * planes.stride); });
    }
  }
}

/// `finish(value, pixel, channel)` gives what to store at `pixel`.
template <int kSide, auto kMap, class Finish>
HWY_INLINE bool scatter(Tiles tiles, Planes planes, Finish finish) {
  V total = 0;
  for (int64_t tile = 0; tile < tiles.count; ++tile) {
    const int32_t* offsets = tiles.offsets + tile * kSide * kSide;
    for (int64_t channel = 0; channel < tiles.channels; channel += V::kLanes) {
      const float* values = planes.data + tile * tiles.channels + channel;
      total = total + transform_tile<winograd::kInputSide, kSide, kMap>(
                          [&](int i) { return V::load(values + i * planes.stride); },
                          [&](int i, V value) {
                            float* pixel = tiles.pixels + offsets[i] + channel;
                            finish(value, pixel, channel).store(pixel);
                          });
    }
  }
  return std::isfinite(reduce_sum(total));
}

bool to_output(Tiles tiles, Planes planes, const float* bias) {
  return scatter<winograd::kOutputSide, output_map>(
      tiles, planes,
      [bias](V value, const float*, int64_t channel) { return value + V::load(bias + channel); });
}

bool add_to_grad_input(Tiles tiles, Planes planes) {
  return scatter<winograd::kInputSide, grad_input_map>(
      tiles, planes, [](V value, const float* pixel, int64_t) { return value + V::load(pixel); });
}

bool to_grad_filter(Tiles tiles, Planes planes) {
  return scatter<winograd::kFilterSide, grad_filter_map>(
      tiles, planes, [](V value, const float*, int64_t) { return value; });
}

const winograd::Transforms* winograd_transforms() {
  static constexpr winograd::Transforms kTransforms = {
      .from_input = gather<winograd::kInputSide, input_map>,
      .from_filter = gather<winograd::kFilterSide, filter_map>,
      .from_grad_output = gather<winograd::kOutputSide, grad_output_map>,
      .to_output = to_output,
      .add_to_grad_input = add_to_grad_input,
      .to_grad_filter = to_grad_filter};
  return &kTransforms;
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(winograd_transforms);

const winograd::Transforms& winograd::transforms() {
  return *HWY_DYNAMIC_DISPATCH(winograd_transforms)();
}

}  // namespace at::cpu
#endif
