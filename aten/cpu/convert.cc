#include "taper/aten/cpu/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/convert.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

// Contiguous loops take this many elements at a time: with a fixed count the compiler vectorizes
// them at -O2, and adds no remainder loops.
constexpr int64_t kBlock = 32;

// The type that a cast passes through, or Undefined if it has a loop of its own. The detours give
// the same values, and leave a quarter of the pairs to compile.
constexpr ScalarType detour(ScalarType to, ScalarType from) {
  const bool to_narrow_integer = isIntegralType(to) && elementSize(to) < 4;
  if (isReducedFloatingType(to) || isReducedFloatingType(from)) {
    return to == kFloat || from == kFloat ? ScalarType::Undefined : kFloat;
  }
  if (isFloatingType(from)) return to_narrow_integer ? kInt : ScalarType::Undefined;
  const bool direct = from == kLong || to == kLong || to == kFloat ||
                      (from == kInt && to_narrow_integer) || (from == kUInt64 && to == kDouble);
  return direct ? ScalarType::Undefined : kLong;
}

// A plain cast is undefined out of range. This gives what the x86 instruction does.
template <class Integer, class Float>
HWY_INLINE Integer truncate(Float value) {
  constexpr Integer kLowest = std::numeric_limits<Integer>::lowest();
  return std::abs(value) < -static_cast<Float>(kLowest) ? static_cast<Integer>(value) : kLowest;
}

template <class To, class From>
HWY_INLINE To cast(const From& value) {
  if constexpr (std::is_same_v<From, bool>) {
    // Borrowed memory may hold any byte.
    return reinterpret_cast<const uint8_t&>(value) != 0;
  } else if constexpr (!std::is_floating_point_v<From> || !std::is_integral_v<To> ||
                       std::is_same_v<To, bool>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_same_v<To, uint64_t>) {
    return value >= 0x1p63 && value < 0x1p64 ? static_cast<To>(value) : truncate<int64_t>(value);
  } else {
    return truncate<std::conditional_t<std::is_same_v<To, int32_t>, int32_t, int64_t>>(value);
  }
}

template <class To, class From>
HWY_INLINE void cast_block(To* HWY_RESTRICT dst, const From* HWY_RESTRICT src) {
  for (int64_t i = 0; i < kBlock; ++i) dst[i] = cast<To>(src[i]);
}

// The compiler does not vectorize the next three by itself.
HWY_INLINE void cast_block(int32_t* dst, const float* src) {
  for (int64_t i = 0; i < kBlock; i += Vec<float>::kLanes) {
    const auto x = Vec<float>::load(src + i);
    const auto in_range = where(abs(x) < 0x1p31f, x, -0x1p31f);
    Vec<int32_t>(hn::ConvertInRangeTo(Vec<int32_t>::Tag(), in_range.raw)).store(dst + i);
  }
}

// Highway's emulation for older targets keeps neither NaN nor infinity.
#if HWY_TARGET <= HWY_AVX2
using HalfTag = hn::Rebind<hwy::float16_t, Vec<float>::Tag>;

HWY_INLINE void cast_block(float* dst, const Half* src) {
  for (int64_t i = 0; i < kBlock; i += Vec<float>::kLanes) {
    const auto halves = hn::LoadU(HalfTag(), reinterpret_cast<const hwy::float16_t*>(src + i));
    Vec<float>(hn::PromoteTo(Vec<float>::Tag(), halves)).store(dst + i);
  }
}

HWY_INLINE void cast_block(Half* dst, const float* src) {
  for (int64_t i = 0; i < kBlock; i += Vec<float>::kLanes) {
    const auto halves = hn::DemoteTo(HalfTag(), Vec<float>::load(src + i).raw);
    hn::StoreU(halves, HalfTag(), reinterpret_cast<hwy::float16_t*>(dst + i));
  }
}
#endif

template <class To, class From>
HWY_NOINLINE void cast_run(To* dst, int64_t dst_stride, const From* src, int64_t src_stride,
                           int64_t n) {
  int64_t i = 0;
  if (dst_stride == 1 && src_stride == 1) {
    for (; i + kBlock <= n; i += kBlock) cast_block(dst + i, src + i);
  }
  for (; i < n; ++i) dst[i * dst_stride] = cast<To>(src[i * src_stride]);
}

template <class T>
void fill_run(T* dst, int64_t stride, T value, int64_t n) {
  if (stride != 1 || n < Vec<T>::kLanes) {
    for (int64_t i = 0; i < n; ++i) std::memcpy(dst + i * stride, &value, sizeof(T));
  } else if (value == 0) {
    std::memset(dst, 0, n * sizeof(T));
  } else {
    const int64_t last = n - Vec<T>::kLanes;
    for (int64_t i = 0; i < last; i += Vec<T>::kLanes) Vec<T>(value).store(dst + i);
    Vec<T>(value).store(dst + last);
  }
}

// `T` stands in for any type of its size, so elements move by memcpy, which may alias.
template <class T>
void move_run(T* dst, int64_t dst_stride, const T* src, int64_t src_stride, int64_t n) {
  if (src_stride == 0) {
    T value;
    std::memcpy(&value, src, sizeof(T));
    return fill_run(dst, dst_stride, value, n);
  }
  int64_t i = 0;
  if (dst_stride == 1 && src_stride == 2) {
    // One part of complex numbers has these strides. The last element may have no partner to read.
    const hn::ScalableTag<T> tag;
    for (const int64_t lanes = hn::Lanes(tag); i + lanes < n; i += lanes) {
      const auto low = hn::LoadU(tag, src + 2 * i), high = hn::LoadU(tag, src + 2 * i + lanes);
      hn::StoreU(hn::ConcatEven(tag, high, low), tag, dst + i);
    }
  }
#pragma GCC unroll 4
  for (; i < n; ++i) std::memmove(dst + i * dst_stride, src + i * src_stride, sizeof(T));
}

void cast_in_two_steps(void* dst, ScalarType dst_type, int64_t dst_stride, ScalarType middle_type,
                       const void* src, ScalarType src_type, int64_t src_stride, int64_t n) {
  constexpr int64_t kTile = 512;
  alignas(64) std::byte middle[kTile * sizeof(int64_t)];
  const int64_t dst_step = dst_stride * static_cast<int64_t>(elementSize(dst_type));
  const int64_t src_step = src_stride * static_cast<int64_t>(elementSize(src_type));
  for (int64_t i = 0; i < n; i += kTile) {
    const int64_t count = std::min(kTile, n - i);
    convert(middle, middle_type, 1, static_cast<const char*>(src) + i * src_step, src_type,
            src_stride, count);
    convert(static_cast<char*>(dst) + i * dst_step, dst_type, dst_stride, middle, middle_type, 1,
            count);
  }
}

void convert_run(void* dst, ScalarType dst_type, int64_t dst_stride, const void* src,
                 ScalarType src_type, int64_t src_stride, int64_t n) {
  if (dst_type == kComplexDouble && src_type == kComplexDouble) {
    for (int64_t part = 0; part < 2; ++part) {
      move_run(static_cast<uint64_t*>(dst) + part, 2 * dst_stride,
               static_cast<const uint64_t*>(src) + part, 2 * src_stride, n);
    }
    return;
  }
  if (dst_type == src_type) {
    return visit_element_size(dst_type, "copy_", [&]<class T>() {
      move_run(static_cast<T*>(dst), dst_stride, static_cast<const T*>(src), src_stride, n);
    });
  }
  if (src_stride == 0) {
    uint64_t value = 0;
    convert_run(&value, dst_type, 1, src, src_type, 1, 1);
    return convert_run(dst, dst_type, dst_stride, &value, dst_type, 0, n);
  }
  if (const ScalarType middle = detour(dst_type, src_type); middle != ScalarType::Undefined) {
    return cast_in_two_steps(dst, dst_type, dst_stride, middle, src, src_type, src_stride, n);
  }
  visit_storable(dst_type, "copy_", [&]<class To>() {
    visit_storable(src_type, "copy_", [&]<class From>() {
      constexpr ScalarType kTo = CppTypeToScalarType<To>::value;
      constexpr ScalarType kFrom = CppTypeToScalarType<From>::value;
      if constexpr (kTo != kFrom && detour(kTo, kFrom) == ScalarType::Undefined) {
        cast_run(static_cast<To*>(dst), dst_stride, static_cast<const From*>(src), src_stride, n);
      }
    });
  });
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

HWY_EXPORT(convert_run);

void convert(void* dst, ScalarType dst_type, int64_t dst_stride, const void* src,
             ScalarType src_type, int64_t src_stride, int64_t n) {
  if (n <= 0) return;
  if (dst_type == src_type && dst_stride == 1 && src_stride == 1) {
    std::memmove(dst, src, n * elementSize(dst_type));
  } else {
    HWY_DYNAMIC_DISPATCH(convert_run)(dst, dst_type, dst_stride, src, src_type, src_stride, n);
  }
}

}  // namespace at::cpu
#endif
