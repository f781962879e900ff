#include "taper/aten/core/overlap.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace at {
namespace {

struct Axis {
  int64_t stride;
  int64_t size;
};

bool offsets_repeat(ArrayRef<Axis> axes) {
  std::vector<int64_t> offsets{0};
  for (const Axis& axis : axes) {
    const size_t count = offsets.size();
    for (size_t i = count; i < count * axis.size; ++i) {
      offsets.push_back(offsets[i - count] + axis.stride);
    }
  }
  std::ranges::sort(offsets);
  return std::ranges::adjacent_find(offsets) != offsets.end();
}

std::pair<uintptr_t, uintptr_t> address_range(const TensorBase& tensor) {
  int64_t extent = tensor.numel();
  if (!tensor.is_contiguous()) extent = checked_extent("", tensor.sizes(), tensor.strides(), 0);
  const auto begin = reinterpret_cast<uintptr_t>(tensor.impl().data());
  return {begin, begin + extent * tensor.itemsize()};
}

}  // namespace

bool has_internal_overlap(IntArrayRef sizes, IntArrayRef strides) {
  SmallVector<Axis, 5> axes;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 0) return false;
    if (sizes[d] > 1) axes.push_back({strides[d], sizes[d]});
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  int64_t extent = 1, count = 1;
  bool nested = true;
  for (const Axis& axis : axes) {
    nested &= axis.stride >= extent;
    extent += (axis.size - 1) * axis.stride;
    count *= axis.size;
    if (count > extent) return true;
  }
  // Only as_strided and unfold interleave dimensions, so listing every offset is rare.
  return !nested && offsets_repeat(axes);
}

bool may_overlap(const TensorBase& a, const TensorBase& b) {
  if (a.impl().device() != b.impl().device()) return false;
  const auto [a_begin, a_end] = address_range(a);
  const auto [b_begin, b_end] = address_range(b);
  return a_begin < b_end && b_begin < a_end;
}

bool coincide(const TensorBase& a, const TensorBase& b) {
  return a.is_same(b) || (a.impl().data() == b.impl().data() && a.itemsize() == b.itemsize() &&
                          a.sizes() == b.sizes() && a.strides() == b.strides());
}

}  // namespace at
