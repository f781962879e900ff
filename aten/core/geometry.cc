#include "taper/aten/core/geometry.h"

#include <algorithm>
#include <optional>

#include "taper/aten/core/dim_order.h"
#include "taper/aten/core/error.h"

namespace c10 {
namespace {

int64_t rank_of(IntArrayRef sizes) { return static_cast<int64_t>(sizes.size()); }

bool fits_rank(MemoryFormat format, int64_t rank) {
  if (format == MemoryFormat::ChannelsLast) return rank == 4;
  return format != MemoryFormat::ChannelsLast3d || rank == 5;
}

// The dimension that varies `i`-th fastest in `format`.
int64_t nth_fastest(int64_t i, int64_t rank, MemoryFormat format) {
  if (format != MemoryFormat::ChannelsLast && format != MemoryFormat::ChannelsLast3d) {
    return rank - 1 - i;
  }
  if (i == 0) return 1;
  return i == rank - 1 ? 0 : rank - i;
}

// Wraps where `checked_numel` would throw, so strides may be computed before sizes are checked.
int64_t next_stride(int64_t stride, int64_t size) {
  return static_cast<int64_t>(static_cast<uint64_t>(stride) * std::max<int64_t>(size, 1));
}

}  // namespace

void detail::throw_bad_dim(const char* op, int64_t dim, int64_t rank) {
  TORCH_CHECK_INDEX(false, op, ": Dimension out of range (expected to be in range of [", -rank,
                    ", ", rank - 1, "], but got ", dim, ")");
}

int64_t checked_numel(const char* op, IntArrayRef sizes) {
  TORCH_CHECK(rank_of(sizes) <= kMaxDims, op, ": a tensor has at most ", kMaxDims,
              " dimensions, but got ", sizes.size());
  // Zeros are left out of the product, because the strides of an empty tensor must fit too.
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : sizes) {
    TORCH_CHECK(size >= 0, op, ": Trying to create tensor with negative dimension ", size, ": ",
                sizes);
    empty |= size == 0;
    const bool overflows = __builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product);
    TORCH_CHECK(!overflows, op, ": the number of elements in sizes ", sizes, " overflows int64");
  }
  return empty ? 0 : product;
}

int64_t checked_extent(const char* op, IntArrayRef sizes, IntArrayRef strides, int64_t offset) {
  TORCH_CHECK(sizes.size() == strides.size(), op, ": sizes ", sizes, " and strides ", strides,
              " must have the same length");
  TORCH_CHECK(offset >= 0, op, ": the storage offset must not be negative, but got ", offset);
  const bool empty = checked_numel(op, sizes) == 0;
  int64_t extent = 0;
  bool overflows = __builtin_add_overflow(offset, 1, &extent);
  for (size_t d = 0; d < sizes.size(); ++d) {
    TORCH_CHECK(strides[d] >= 0, op, ": Negative strides are not supported, but got ", strides);
    int64_t span = 0;
    overflows |= __builtin_mul_overflow(std::max<int64_t>(sizes[d] - 1, 0), strides[d], &span);
    overflows |= __builtin_add_overflow(extent, span, &extent);
  }
  TORCH_CHECK(!overflows, op, ": Storage size calculation overflowed with sizes ", sizes,
              ", strides ", strides, " and offset ", offset);
  return empty ? 0 : extent;
}

DimVector dense_strides(IntArrayRef sizes, MemoryFormat format) {
  const int64_t rank = rank_of(sizes);
  TORCH_CHECK(fits_rank(format, rank), "required rank ",
              format == MemoryFormat::ChannelsLast ? 4 : 5, " tensor to use the ", format,
              " format, but got sizes ", sizes);
  DimVector strides(sizes.size());
  int64_t stride = 1;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t d = nth_fastest(i, rank, format);
    strides[d] = stride;
    stride = next_stride(stride, sizes[d]);
  }
  return strides;
}

DimVector fastest_first(IntArrayRef sizes, ArrayRef<IntArrayRef> strides) {
  const auto is_faster = [&](int64_t d, int64_t other) -> std::optional<bool> {
    for (const IntArrayRef tensor : strides) {
      if (tensor[d] == 0 || tensor[other] == 0) continue;
      if (tensor[d] != tensor[other]) return tensor[d] < tensor[other];
      if (sizes[d] < sizes[other]) return true;
    }
    return std::nullopt;
  };
  // Each dimension in turn overtakes the slower ones, and jumps those that it cannot be told from.
  DimVector order;
  for (int64_t d = rank_of(sizes) - 1; d >= 0; --d) {
    size_t place = order.size();
    order.push_back(d);
    for (size_t ahead = place; ahead-- > 0;) {
      const std::optional<bool> overtakes = is_faster(d, order[ahead]);
      if (overtakes == false) break;
      if (overtakes) std::swap(order[std::exchange(place, ahead)], order[ahead]);
    }
  }
  return order;
}

DimVector dense_strides_in(IntArrayRef sizes, IntArrayRef order) {
  DimVector strides(sizes.size());
  int64_t stride = 1;
  for (const int64_t d : order) {
    strides[d] = stride;
    stride = next_stride(stride, sizes[d]);
  }
  return strides;
}

DimVector dense_strides_like(IntArrayRef sizes, IntArrayRef strides) {
  return dense_strides_in(sizes, fastest_first(sizes, {&strides, 1}));
}

bool is_dense_in(IntArrayRef sizes, IntArrayRef strides, MemoryFormat format) {
  const int64_t rank = rank_of(sizes);
  if (!fits_rank(format, rank)) return false;
  int64_t expected = 1;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t d = nth_fastest(i, rank, format);
    if (sizes[d] != 1 && strides[d] != expected) return false;
    expected *= sizes[d];
  }
  return true;
}

bool is_dense_in_some_order(IntArrayRef sizes, IntArrayRef strides) {
  int64_t expected = 1;
  for (const int64_t d : fastest_first(sizes, {&strides, 1})) {
    if (sizes[d] != 1 && strides[d] != expected) return false;
    expected *= sizes[d];
  }
  return true;
}

MemoryFormat suggested_format(IntArrayRef sizes, IntArrayRef strides) {
  const int64_t rank = rank_of(sizes);
  if (rank != 4 && rank != 5) return MemoryFormat::Contiguous;
  const auto format = rank == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
  // Contiguous wins a tie, which dimensions of size 1 can produce.
  if (IntArrayRef(dense_strides(sizes)) == strides) return MemoryFormat::Contiguous;
  int64_t least = 1;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t d = nth_fastest(i, rank, format);
    if (sizes[d] == 0 || strides[d] < least) return MemoryFormat::Contiguous;
    least = next_stride(strides[d], sizes[d]);
  }
  return format;
}

DimVector broadcast_sizes(const char* op, IntArrayRef a, IntArrayRef b) {
  const size_t rank = std::max(a.size(), b.size());
  DimVector result(rank);
  for (size_t back = 1; back <= rank; ++back) {
    const int64_t x = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t y = back <= b.size() ? b[b.size() - back] : 1;
    TORCH_CHECK(x == y || x == 1 || y == 1, op, ": ", a, " and ", b,
                " do not broadcast. The size of tensor a (", x,
                ") must match the size of tensor b (", y, ") at non-singleton dimension ",
                rank - back);
    result[rank - back] = x == 1 ? y : x;
  }
  return result;
}

bool is_expandable_to(IntArrayRef from, IntArrayRef to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t size, int64_t target) { return size == target || size == 1; });
}

}  // namespace c10
