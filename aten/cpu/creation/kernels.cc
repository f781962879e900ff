#include <algorithm>
#include <array>
#include <cmath>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/creation/kernels.gen.h"

namespace at::cpu {
namespace {

// Sets element i of a contiguous vector to `value_at(i)`, cast to its dtype.
template <class ValueAt>
void tabulate(const TensorBase& out, ValueAt value_at) {
  using Value = decltype(value_at(int64_t{0}));
  constexpr int64_t kTile = 256;
  constexpr int64_t kGrain = 1 << 15;
  parallel_for(0, out.numel(), kGrain, [&](int64_t begin, int64_t end) {
    std::array<Value, kTile> tile;
    for (int64_t first = begin; first < end; first += kTile) {
      const int64_t count = std::min(kTile, end - first);
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) tile[i] = value_at(first + i);
      convert(static_cast<char*>(out.data_ptr()) + first * out.element_size(), out.scalar_type(), 1,
              tile.data(), CppTypeToScalarType<Value>::value, 1, count);
    }
  });
}

}  // namespace

void fill(const TensorBase& out, const TensorBase& /*self*/, const Scalar& value) {
  fill_with(out, value);
}

void fill_tensor(const TensorBase& out, const TensorBase& /*self*/, const TensorBase& value) {
  copy_into(out, value);
}

void zero(const TensorBase& out, const TensorBase& /*self*/) { fill_with(out, 0); }

void copy(const TensorBase& out, const TensorBase& /*self*/, const TensorBase& src,
          bool /*non_blocking*/) {
  copy_into(out, src);
}

void clone(const TensorBase& out, const TensorBase& self, std::optional<MemoryFormat> /*format*/) {
  copy_into(out, self);
}

void to_copy(const TensorBase& out, const TensorBase& self, ScalarType /*dtype*/,
             std::optional<MemoryFormat> /*format*/) {
  copy_into(out, self);
}

void fill_steps(const TensorBase& out, const Scalar& start, const Scalar& step) {
  if (out.is_floating_point()) {
    const double first = start.toDouble(), by = step.toDouble();
    tabulate(out, [=](int64_t i) { return first + static_cast<double>(i) * by; });
  } else {
    // Unsigned, since the product may pass the range of Long on the way to a sum within it.
    const uint64_t first = start.toLong(), by = step.toLong();
    tabulate(out, [=](int64_t i) { return static_cast<int64_t>(first + i * by); });
  }
}

void fill_between(const TensorBase& out, double start, double end) {
  const int64_t last = out.numel() - 1;
  if (last <= 0) return fill_with(out, start);
  const auto gaps = static_cast<double>(last);
  const double step = std::isfinite(end - start) ? (end - start) / gaps : end / gaps - start / gaps;
  // Each half counts from its own end, so both ends are exact and the values are symmetric.
  tabulate(out, [=](int64_t i) {
    if (i == 0 || i == last) return i == 0 ? start : end;
    return 2 * i < last ? start + step * static_cast<double>(i)
                        : end - step * static_cast<double>(last - i);
  });
}

}  // namespace at::cpu
