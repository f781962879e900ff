// An element's fate is a keyed hash of its position in memory. No state passes from one element to
// the next, so the mask is vectorized and is the same on any number of threads.

#include <algorithm>
#include <cstdint>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/random/dense_output.h"
#include "taper/aten/cpu/random/kernels.gen.h"
#include "taper/aten/cpu/random/stream.h"
#include "taper/aten/cpu/simd/targets.h"
#include "taper/aten/ops/random/shapes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/random/dropout.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

using Words = Vec<uint32_t>;

// A bijection in which each input bit flips each output bit half the time. The constants are those
// of Chris Wellons's lowbias32.
HWY_INLINE Words mix(Words x) {
  x = (x ^ Words(hn::ShiftRight<16>(x.raw))) * 0x7feb352dU;
  x = (x ^ Words(hn::ShiftRight<15>(x.raw))) * 0x846ca68bU;
  return x ^ Words(hn::ShiftRight<16>(x.raw));
}

// Keeps the elements whose hash is at least `threshold`. The positions [first, first + count) share
// their upper 32 bits.
void draw_mask(bool* mask, int64_t first, int64_t count, uint64_t key, uint32_t threshold) {
  const auto inner_key = static_cast<uint32_t>(key);
  const Words outer_key = mix(static_cast<uint32_t>((key >> 32) + (first >> 32)));
  Words position = hn::Iota(Words::Tag(), static_cast<uint32_t>(first));
  for (int64_t i = 0; i < count; i += Words::kLanes, position += Words::kLanes) {
    (mix(mix(position ^ inner_key) ^ outer_key) >= threshold).store(mask + i, count - i);
  }
}

// Selects, since a product with zero would turn a dropped infinity into NaN.
template <class T>
void apply_mask(T* out, const T* in, const bool* mask, int64_t count, T scale) {
  for (int64_t i = 0; i < count; i += Vec<T>::kLanes) {
    const Vec<T> scaled = Vec<T>::load(in + i, count - i) * scale;
    where(Mask<T>::load(mask + i, count - i), scaled, 0).store(out + i, count - i);
  }
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {
namespace {

HWY_EXPORT(draw_mask);

// Sets `out` to `where(mask, input * scale, 0)`, calling `prepare(first, count)` before it reads
// each tile of `mask`, which is laid out as `out` is.
void scale_masked(const TensorBase& out, const TensorBase& input, const bool* mask, double scale,
                  function_ref<void(int64_t, int64_t)> prepare) {
  constexpr int64_t kGrainTiles = 32;
  const TensorBase source = laid_out_like(out, input, out.scalar_type());
  const int64_t tiles = (out.numel() + kRandomTile - 1) / kRandomTile;
  visit_floating(compute_type(out.scalar_type()), "dropout", [&]<class T>() {
    constexpr ScalarType kType = CppTypeToScalarType<T>::value;
    const auto produce = [&](T* tile, int64_t first, int64_t count) {
      const void* in = static_cast<const char*>(source.data_ptr()) + first * source.element_size();
      if (source.scalar_type() != kType) {
        convert(tile, kType, 1, in, source.scalar_type(), 1, count);
        in = tile;
      }
      prepare(first, count);
      HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(apply_mask<T>)(tile, static_cast<const T*>(in),
                                                       mask + first, count, static_cast<T>(scale));
    };
    parallel_for(0, tiles, kGrainTiles, [&](int64_t begin, int64_t end) {
      write_tiles<T>(out, begin * kRandomTile, std::min(end * kRandomTile, out.numel()), produce);
    });
  });
}

}  // namespace

void native_dropout(const TensorBase& output, const TensorBase& mask, const TensorBase& input,
                    double p, std::optional<bool> train) {
  bool* kept = mask.data_ptr<bool>();
  const double scale = shape::dropout_scale(p, train);
  const bool training = train.value_or(true);
  if (!training || p == 1) {
    fill_with(mask, !training);
    return scale_masked(output, input, kept, scale, [](int64_t, int64_t) {});
  }
  const uint64_t key = RandomStream().engine().random64();
  const auto threshold = static_cast<uint32_t>(p * 0x1p32);
  scale_masked(output, input, kept, scale, [&](int64_t first, int64_t count) {
    HWY_DYNAMIC_DISPATCH(draw_mask)(kept + first, first, count, key, threshold);
  });
}

void native_dropout_backward(const TensorBase& out, const TensorBase& grad_output,
                             const TensorBase& mask, double scale) {
  const TensorBase kept = laid_out_like(out, mask, kBool);
  scale_masked(out, grad_output, kept.const_data_ptr<bool>(), scale, [](int64_t, int64_t) {});
}

}  // namespace at::cpu
#endif
