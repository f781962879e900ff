#include "taper/aten/cpu/reduction/reducer.h"

#include <algorithm>
#include <cstddef>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/scratch.h"

namespace at::cpu {
namespace {

// Enough work to pay for waking a thread.
constexpr int64_t kTaskElements = 32768;
// As many column totals as stay in the first-level cache beside the rows that stream past.
constexpr int64_t kMaxColumns = 1024;
// The fewest rows in a chunk, which keeps the chunks' totals small beside the input.
constexpr int64_t kMinRows = 256;
// A row shorter than this does not pay for a call to `convert`.
constexpr int64_t kShortRow = 16;

int64_t ceil_div(int64_t a, int64_t b) { return a <= b ? 1 : (a - 1) / b + 1; }

// Orders strides from the innermost. An expanded dimension has no locality to offer, so it is last.
uint64_t nesting(int64_t stride) { return static_cast<uint64_t>(stride) - 1; }

// Folds a block that the loops cannot read, because its elements are `step` apart or of another
// dtype, by converting a piece at a time.
template <class Total>
void fold_converted(FoldLoop<Total> loop, Totals orientation, Total* totals, const FoldBlock& block,
                    ScalarType dtype, int64_t step, const Measure& measure) {
  constexpr int64_t kCapacity = 2048;
  alignas(64) std::byte buffer[kCapacity * sizeof(Total)];
  const ScalarType type = folded_type<Total>(dtype);
  const auto* data = static_cast<const char*>(block.data);
  const auto element_size = static_cast<int64_t>(elementSize(dtype));
  const int64_t width = std::min(block.columns, kCapacity), height = kCapacity / width;
  for (int64_t row = 0; row < block.rows; row += height) {
    for (int64_t column = 0; column < block.columns; column += width) {
      const FoldBlock piece{buffer, std::min(height, block.rows - row),
                            std::min(width, block.columns - column), width};
      for (int64_t r = 0; r < piece.rows; ++r) {
        convert(buffer + r * width * elementSize(type), type, 1,
                data + ((row + r) * block.stride + column * step) * element_size, dtype, step,
                piece.columns);
      }
      const int64_t first = orientation == Totals::kPerRow ? row : column;
      loop(totals + first, piece, measure.from(first));
    }
  }
}

}  // namespace

Reducer::Reducer(const TensorBase& input, DimSet dims)
    : data_(static_cast<const char*>(input.const_data_ptr())), dtype_(input.scalar_type()) {
  const IntArrayRef sizes = input.sizes(), strides = input.strides();
  if (input.numel() == 0) {
    outputs_ = checked_numel("reduction", dims.remaining(sizes, false));
    length_ = 0;
    kept_.push_back({outputs_, 0, 1});
    return;
  }
  for (size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] == 1) continue;
    if (dims.contains(d)) {
      reduced_.push_back({sizes[d], strides[d]});
      length_ *= sizes[d];
    } else {
      kept_.push_back({sizes[d], strides[d], outputs_});
      outputs_ *= sizes[d];
    }
  }
  simplify(kept_);
  simplify(reduced_);
}

Reducer::Reducer(const void* data, ScalarType dtype, int64_t rows, int64_t columns)
    : data_(static_cast<const char*>(data)),
      dtype_(dtype),
      kept_{{columns, 1, 1}},
      reduced_{{rows, columns}},
      outputs_(columns),
      length_(rows) {}

// Sorts the axes by stride, and merges each that continues the one before.
void Reducer::simplify(Axes& axes) {
  if (axes.empty()) axes.push_back({1, 0, 1});
  if (axes.size() == 1) return;
  std::sort(axes.begin(), axes.end(),
            [](const Axis& a, const Axis& b) { return nesting(a.stride) < nesting(b.stride); });
  Axis* last = axes.begin();
  for (const Axis* next = last + 1; next != axes.end(); ++next) {
    if (next->stride == last->size * last->stride &&
        next->result_stride == last->size * last->result_stride) {
      last->size *= next->size;
    } else {
      *++last = *next;
    }
  }
  axes.erase(last + 1, axes.end());
}

int64_t Reducer::offset_of(const Axes& axes, int64_t index, int64_t Axis::* stride) {
  int64_t offset = 0;
  for (size_t i = 0; i + 1 < axes.size(); ++i) {
    offset += index % axes[i].size * (axes[i].*stride);
    index /= axes[i].size;
  }
  return offset + index * (axes.back().*stride);
}

// The rows of a block run along the innermost axis, unless they would be converted in short bits.
Totals Reducer::choose_orientation(bool direct) const {
  const Axis &kept = kept_.front(), &reduced = reduced_.front();
  bool per_row = nesting(reduced.stride) <= nesting(kept.stride);
  const Axis &along = per_row ? reduced : kept, &across = per_row ? kept : reduced;
  const bool converted = !direct || along.stride != 1;
  if (converted && along.size < std::min(kShortRow, across.size)) per_row = !per_row;
  return per_row ? Totals::kPerRow : Totals::kPerColumn;
}

template <class Total>
void Reducer::fold(Total* totals, Fold fold, const Measure& measure) const {
  if (length_ == 0) {
    std::fill_n(totals, outputs_, identity<Total>(fold));
    return;
  }
  const ScalarType type = folded_type<Total>(dtype_);
  const Axis kept = kept_.front(), reduced = reduced_.front();
  const Totals orientation = choose_orientation(type == dtype_);
  const bool per_row = orientation == Totals::kPerRow;
  const int64_t step = per_row ? reduced.stride : kept.stride;
  const bool direct = step == 1 && type == dtype_;
  const FoldLoop<Total> loop = fold_loop<Total>(fold, type, orientation);
  const auto element_size = static_cast<int64_t>(elementSize(dtype_));

  // Folds elements [begin, end) of `count` neighbouring outputs, from output `first`, into `into`.
  const auto fold_tile = [&](Total* into, int64_t first, int64_t count, int64_t begin,
                             int64_t end) {
    std::fill_n(into, count, identity<Total>(fold));
    const char* base = data_ + offset_of(kept_, first) * element_size;
    while (begin < end) {
      const int64_t run = std::min(end - begin, reduced.size - begin % reduced.size);
      const char* data = base + offset_of(reduced_, begin) * element_size;
      const FoldBlock block = per_row ? FoldBlock{data, count, run, kept.stride}
                                      : FoldBlock{data, run, count, reduced.stride};
      if (direct) {
        loop(into, block, measure.from(first));
      } else {
        fold_converted(loop, orientation, into, block, dtype_, step, measure.from(first));
      }
      begin += run;
    }
  };
  if (kept_.size() == 1 && outputs_ * length_ <= kTaskElements) {
    return fold_tile(totals, 0, outputs_, 0, length_);
  }

  // A task is a tile of outputs along the innermost kept axis, over one chunk of their elements.
  const int64_t tile =
      std::min(kept.size, per_row ? ceil_div(kTaskElements, length_) : kMaxColumns);
  const int64_t chunk = std::min(length_, std::max(kMinRows, kTaskElements / (per_row ? 1 : tile)));
  const int64_t tiles_per_axis = ceil_div(kept.size, tile);
  const int64_t tiles = outputs_ / kept.size * tiles_per_axis, chunks = ceil_div(length_, chunk);
  const Scratch<Total> partial = chunks > 1 ? Scratch<Total>(chunks * outputs_) : Scratch<Total>();
  Total* into = chunks > 1 ? partial.data() : totals;
  const int64_t grain = ceil_div(kTaskElements, tile * chunk);
  parallel_for(0, chunks * tiles, grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t c = task / tiles, t = task % tiles, start = t % tiles_per_axis * tile;
      const int64_t first = t / tiles_per_axis * kept.size + start;
      fold_tile(into + c * outputs_ + first, first, std::min(tile, kept.size - start), c * chunk,
                c * chunk + std::min(chunk, length_ - c * chunk));
    }
  });
  if (chunks == 1) return;
  Reducer(into, CppTypeToScalarType<Total>::value, chunks, outputs_).fold(totals, merging(fold));
}

template <class Total>
void Reducer::store(const TensorBase& result, const Total* totals) const {
  // For the few floats of a loss or a bias gradient, choosing a conversion costs more than doing
  // it.
  if (outputs_ <= kShortRow && kept_.size() == 1 && result.scalar_type() == kFloat) {
    std::copy_n(totals, outputs_, result.data_ptr<float>());
    return;
  }
  char* data = static_cast<char*>(result.data_ptr());
  const Axis kept = kept_.front();
  const auto element_size = static_cast<int64_t>(result.element_size());
  for (int64_t first = 0; first < outputs_; first += kept.size) {
    convert(data + offset_of(kept_, first, &Axis::result_stride) * element_size,
            result.scalar_type(), kept.result_stride, totals + first,
            CppTypeToScalarType<Total>::value, 1, kept.size);
  }
}

double sum_of(const double* values, int64_t count) {
  double total = 0;
  Reducer(values, kDouble, count, 1).fold(&total, Fold::kSum);
  return total;
}

template void Reducer::fold(float*, Fold, const Measure&) const;
template void Reducer::fold(double*, Fold, const Measure&) const;
template void Reducer::fold(int64_t*, Fold, const Measure&) const;
template void Reducer::store(const TensorBase&, const float*) const;
template void Reducer::store(const TensorBase&, const double*) const;
template void Reducer::store(const TensorBase&, const int64_t*) const;

}  // namespace at::cpu
