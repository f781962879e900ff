#include "taper/aten/cpu/copy.h"

#include <algorithm>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/strided_loop.h"
#include "taper/aten/cpu/transpose.h"

namespace at::cpu {
namespace {

constexpr int64_t kGrain = 1 << 16;
constexpr int64_t kShortRow = 12;
constexpr size_t kDst = 0;
constexpr size_t kSrc = 1;

// A copy whose operands are contiguous along different dimensions. It moves a tile at a time by
// way of a buffer, so that both are walked in long runs whatever their strides do to cache sets.
class TransposingCopy {
 public:
  // The loop dimension along which the source is contiguous, or 0 if plain rows will do.
  static int64_t source_dim(const StridedLoop& loop) {
    constexpr int64_t kSmallestPlane = 32;
    if (loop.stride(kSrc) <= 1) return 0;
    for (int64_t d = 1; d < loop.rank(); ++d) {
      if (loop.stride(kSrc, d) == 1 && loop.size(0) * loop.size(d) >= kSmallestPlane) return d;
    }
    return 0;
  }

  TransposingCopy(const TensorBase& dst, const TensorBase& src, const StridedLoop& loop,
                  int64_t dim)
      : dst_(dst), src_(src), loop_(loop), dim_(dim) {
    // A plane that is narrow one way has tiles that are long the other way.
    const int64_t side = kRunBytes / src.element_size();
    const int64_t area = kTileBytes / src.element_size();
    tile_columns_ = std::min(columns(), std::max(side, area / rows()));
    tile_rows_ = std::min(rows(), area / tile_columns_);
  }

  void run() const {
    const int64_t tiles = loop_.numel() / (rows() * columns()) * tiles_down() * tiles_across();
    parallel_for(
        0, tiles, kGrain / (tile_rows_ * tile_columns_) + 1, [&](int64_t begin, int64_t end) {
          const Scratch<char> buffer(tile_columns_ * buffer_stride() * src_.element_size());
          for (int64_t tile = begin; tile < end; ++tile) copy_tile(tile, buffer.data());
        });
  }

 private:
  static constexpr int64_t kRunBytes = 512;
  static constexpr int64_t kTileBytes = 64 << 10;
  // A larger result would not stay in the caches beside its source anyway.
  static constexpr size_t kStreamingBytes = 8 << 20;

  // Rows and columns are those of the source.
  int64_t rows() const { return loop_.size(0); }
  int64_t columns() const { return loop_.size(dim_); }
  int64_t tiles_down() const { return (rows() + tile_rows_ - 1) / tile_rows_; }
  int64_t tiles_across() const { return (columns() + tile_columns_ - 1) / tile_columns_; }

  // The padding spreads the buffer's rows over the cache sets.
  int64_t buffer_stride() const { return tile_rows_ + 64 / src_.element_size(); }

  void copy_tile(int64_t tile, char* buffer) const {
    const int64_t row = tile / tiles_across() % tiles_down() * tile_rows_;
    const int64_t column = tile % tiles_across() * tile_columns_;
    const int64_t height = std::min(tile_rows_, rows() - row);
    const int64_t width = std::min(tile_columns_, columns() - column);
    const int64_t plane = tile / (tiles_down() * tiles_across());
    char* to = address(dst_, kDst, plane, row, column);
    const char* from = address(src_, kSrc, plane, row, column);

    const ScalarType dtype = src_.scalar_type();
    const int64_t dst_stride = loop_.stride(kDst, dim_);
    const bool moves_bytes = dst_.scalar_type() == dtype && loop_.stride(kDst) == 1;
    // Short runs that adjoin in the destination need no buffer to be written in order.
    if (moves_bytes && dst_stride == height && height * src_.element_size() < kRunBytes) {
      return transpose_tile(to, dst_stride, from, loop_.stride(kSrc), dtype, height, width);
    }
    transpose_tile(buffer, buffer_stride(), from, loop_.stride(kSrc), dtype, height, width);
    if (moves_bytes && dst_.nbytes() > kStreamingBytes) {
      return stream_tile(to, dst_stride, buffer, buffer_stride(), dtype, width, height);
    }
    for (int64_t j = 0; j < width; ++j) {
      convert(to + j * dst_stride * dst_.element_size(), dst_.scalar_type(), loop_.stride(kDst),
              buffer + j * buffer_stride() * src_.element_size(), dtype, 1, height);
    }
  }

  char* address(const TensorBase& tensor, size_t operand, int64_t plane, int64_t row,
                int64_t column) const {
    int64_t offset = row * loop_.stride(operand) + column * loop_.stride(operand, dim_);
    for (int64_t d = 1; plane > 0; ++d) {
      if (d == dim_) continue;
      offset += plane % loop_.size(d) * loop_.stride(operand, d);
      plane /= loop_.size(d);
    }
    return static_cast<char*>(tensor.data_ptr()) + offset * tensor.element_size();
  }

  const TensorBase& dst_;
  const TensorBase& src_;
  const StridedLoop& loop_;
  int64_t dim_;
  int64_t tile_rows_;
  int64_t tile_columns_;
};

// Writes all of a `dst` without gaps, in memory order.
void copy_flat(const TensorBase& dst, const void* src, ScalarType src_type, int64_t src_stride) {
  auto* to = static_cast<char*>(dst.data_ptr());
  const auto* from = static_cast<const char*>(src);
  const int64_t src_step = src_stride * static_cast<int64_t>(elementSize(src_type));
  parallel_for(0, dst.numel(), kGrain, [&](int64_t begin, int64_t end) {
    convert(to + begin * dst.element_size(), dst.scalar_type(), 1, from + begin * src_step,
            src_type, src_stride, end - begin);
  });
}

// Counts an expanded dimension once, so that no two threads write to one element.
DimVector distinct_sizes(const TensorBase& dst) {
  DimVector sizes = dst.sizes();
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (dst.strides()[d] == 0) sizes[d] = std::min<int64_t>(sizes[d], 1);
  }
  return sizes;
}

// Copies rows too short to be worth a call each, by going down their columns a block at a time.
void copy_columns(const StridedLoop& loop, const TensorBase& dst, const TensorBase& src) {
  constexpr int64_t kBlock = 256;
  DimVector sizes, dst_strides, src_strides;
  for (int64_t d = loop.rank() - 1; d > 0; --d) {
    sizes.push_back(loop.size(d));
    dst_strides.push_back(loop.stride(kDst, d));
    src_strides.push_back(loop.stride(kSrc, d));
  }
  const StridedLoop starts(sizes, {{dst.data_ptr(), sizes, dst_strides, dst.element_size()},
                                   {src.data_ptr(), sizes, src_strides, src.element_size()}});
  starts.parallel_for_each_row(kGrain / loop.size(), [&](char* const* data, int64_t count) {
    for (int64_t row = 0; row < count; row += kBlock) {
      for (int64_t column = 0; column < loop.size(); ++column) {
        const auto offset = [&](size_t operand) {
          return row * starts.stride(operand) + column * loop.stride(operand);
        };
        convert(data[kDst] + offset(kDst) * dst.element_size(), dst.scalar_type(),
                starts.stride(kDst), data[kSrc] + offset(kSrc) * src.element_size(),
                src.scalar_type(), starts.stride(kSrc), std::min(kBlock, count - row));
      }
    }
  });
}

void copy_rows(const StridedLoop& loop, ScalarType dst_type, ScalarType src_type) {
  loop.parallel_for_each_row(kGrain, [&](char* const* data, int64_t count) {
    convert(data[kDst], dst_type, loop.stride(kDst), data[kSrc], src_type, loop.stride(kSrc),
            count);
  });
}

}  // namespace

void copy_into(const TensorBase& dst, const TensorBase& src) {
  if (dst.numel() == 0) return;
  if (dst.is_contiguous() && src.is_contiguous() && dst.numel() == src.numel()) {
    return copy_flat(dst, src.data_ptr(), src.scalar_type(), 1);
  }
  const StridedLoop loop(distinct_sizes(dst), {dst, src});
  if (const int64_t dim = TransposingCopy::source_dim(loop); dim != 0) {
    TransposingCopy(dst, src, loop, dim).run();
  } else if (loop.rank() > 1 && loop.size(0) < kShortRow && loop.size(1) > loop.size(0)) {
    copy_columns(loop, dst, src);
  } else {
    copy_rows(loop, dst.scalar_type(), src.scalar_type());
  }
}

void fill_with(const TensorBase& dst, const Scalar& value) {
  const ScalarType dtype = dst.scalar_type();
  alignas(uint64_t) std::byte element[sizeof(uint64_t)];
  visit_storable(dtype, "fill_", [&]<class T>() { new (element) T(value.to<T>()); });
  if (dst.is_contiguous()) return copy_flat(dst, element, dtype, 0);
  const StridedOperand source(element, {}, {}, dst.element_size());
  copy_rows(StridedLoop(distinct_sizes(dst), {dst, source}), dtype, dtype);
}

TensorBase dense(const TensorBase& tensor, ScalarType dtype, MemoryFormat format) {
  TensorBase result = StagedOutput(tensor, dtype, format).tensor();
  if (!result.is_same(tensor)) copy_into(result, tensor);
  return result;
}

StagedOutput::StagedOutput(const TensorBase& result, ScalarType dtype, MemoryFormat format)
    : result_(result) {
  const bool suits =
      !result.defined() || (result.scalar_type() == dtype && result.is_contiguous(format));
  staged_ = suits ? result : allocate(Spec(result.sizes(), dtype, format));
}

void StagedOutput::commit() const {
  if (!staged_.is_same(result_)) copy_into(result_, staged_);
}

}  // namespace at::cpu
