#include "taper/aten/cpu/pointwise/launch.h"

#include <algorithm>
#include <array>

#include "taper/aten/cpu/convert.h"

namespace at::cpu::pointwise {
namespace {

// Small enough that the tiles of all operands stay in the L1 cache.
constexpr int64_t kTileElements = 512;

// Up to this length, copying many rows into one tile is faster than calling the loop for each.
constexpr int64_t kShortRow = 16;

struct alignas(64) Tile {
  Number elements[kTileElements];
};

// How one tensor's elements reach the loop, or leave it. They lie in a run of records, each of
// which is one element or one short row, and the loop wants them consecutive and in its own type.
struct Track {
  // The distance between elements if it is the same throughout, and otherwise -1.
  int64_t even_stride() const {
    if (width == 1) return record_stride;
    return record_stride == column_stride * width ? column_stride : -1;
  }
  bool repeats() const { return even_stride() == 0; }
  bool needs_tile() const {
    return (even_stride() != 1 && !repeats()) || stored != in_loop || precision != in_loop;
  }

  char* record(char* first, int64_t index) const {
    return first + index * record_stride * elementSize(stored);
  }

  void gather(Tile& tile, const char* from, int64_t records) const {
    Tile rounded;
    const bool rounds = precision != stored && precision != in_loop;
    const ScalarType type = rounds ? precision : in_loop;
    auto* to = reinterpret_cast<char*>(rounds ? &rounded : &tile);
    const int64_t n = repeats() ? 1 : records * width;
    if (even_stride() >= 0) {
      convert(to, type, 1, from, stored, even_stride(), n);
    } else {
      for (int64_t column = 0; column < width; ++column) {
        convert(to + column * elementSize(type), type, width,
                from + column * column_stride * elementSize(stored), stored, record_stride,
                records);
      }
    }
    if (rounds) convert(&tile, in_loop, 1, &rounded, precision, 1, n);
  }

  void scatter(char* to, const Tile& tile, int64_t records) const {
    Tile rounded;
    const bool rounds = precision != stored && precision != in_loop;
    const ScalarType type = rounds ? precision : in_loop;
    const auto* from = reinterpret_cast<const char*>(rounds ? &rounded : &tile);
    if (rounds) convert(&rounded, precision, 1, &tile, in_loop, 1, records * width);
    if (even_stride() >= 0) {
      convert(to, stored, even_stride(), from, type, 1, records * width);
    } else {
      for (int64_t column = 0; column < width; ++column) {
        convert(to + column * column_stride * elementSize(stored), stored, record_stride,
                from + column * elementSize(type), type, width, records);
      }
    }
  }

  ScalarType stored, in_loop;
  // The type that values are rounded or wrapped to on the way.
  ScalarType precision;
  int64_t width, record_stride, column_stride;
};

// The output's track, then each operand's.
using Tracks = std::array<Track, StridedLoop::kMaxOperands>;

Tracks tracks_of(const Launch& launch, const StridedLoop& rows, bool records_are_rows) {
  const auto track = [&](size_t i, ScalarType stored, ScalarType in_loop, ScalarType precision) {
    if (!records_are_rows) return Track{stored, in_loop, precision, 1, rows.stride(i), 0};
    return Track{stored, in_loop, precision, rows.size(), rows.stride(i, 1), rows.stride(i)};
  };
  const bool gives_mask = launch.kernel.gives_mask;
  // A half 0.1 equals the number 0.1 only once that has been rounded to half as well.
  const bool rounds_operands = gives_mask && isReducedFloatingType(launch.compute);

  Tracks tracks;
  // A result wraps or rounds in the compute type even if the output is wider.
  tracks[0] = track(0, launch.out.scalar_type(), launch.written_type(),
                    gives_mask ? kBool : launch.compute);
  for (size_t k = 0; k < launch.operands.size(); ++k) {
    const Operand& operand = launch.operands[k];
    const ScalarType read = launch.read_type(k);
    tracks[k + 1] = track(k + 1, operand.is_tensor() ? operand.tensor().scalar_type() : read, read,
                          rounds_operands ? launch.compute : read);
  }
  return tracks;
}

// Runs the loop over `length` records, a tile at a time. `data` has each track's first record.
void run_tiles(const Launch& launch, const Tracks& tracks, char* const* data, int64_t length) {
  const int64_t width = tracks[0].width, step = kTileElements / width;
  Tile tiles[StridedLoop::kMaxOperands];
  Source sources[kMaxOperands];
  for (int64_t first = 0; first < length; first += step) {
    const int64_t records = std::min(step, length - first);
    for (size_t i = 1; i <= launch.operands.size(); ++i) {
      const Track& track = tracks[i];
      const char* from = track.record(data[i], first);
      sources[i - 1] = {track.needs_tile() ? static_cast<const void*>(&tiles[i]) : from,
                        track.repeats()};
      // The tile of a broadcast record stays as it is.
      if (track.needs_tile() && (first == 0 || track.record_stride != 0)) {
        track.gather(tiles[i], from, records);
      }
    }
    char* to = tracks[0].record(data[0], first);
    if (tracks[0].needs_tile()) {
      launch.loop(&tiles[0], sources, records * width);
      tracks[0].scatter(to, tiles[0], records);
    } else {
      launch.loop(to, sources, records * width);
    }
  }
}

// A loop over the first elements of the rows of `rows`.
StridedLoop row_starts(const StridedLoop& rows, ArrayRef<StridedOperand> operands) {
  DimVector sizes;
  std::array<DimVector, StridedLoop::kMaxOperands> strides;
  for (int64_t d = rows.rank() - 1; d > 0; --d) {
    sizes.push_back(rows.size(d));
    for (size_t i = 0; i < operands.size(); ++i) strides[i].push_back(rows.stride(i, d));
  }
  SmallVector<StridedOperand, StridedLoop::kMaxOperands> starts;
  for (size_t i = 0; i < operands.size(); ++i) {
    starts.push_back({operands[i].data, sizes, strides[i], operands[i].element_size});
  }
  return {sizes, starts, StridedLoop::Order::kRowMajor};
}

}  // namespace

void run_strided(const Launch& launch) {
  Number numbers[kMaxOperands];
  SmallVector<StridedOperand, StridedLoop::kMaxOperands> walked{launch.out};
  for (size_t k = 0; k < launch.operands.size(); ++k) {
    if (launch.operands[k].is_tensor()) {
      walked.push_back(launch.operands[k].tensor());
    } else {
      numbers[k] = launch.to_lane(launch.operands[k].scalar());
      walked.push_back({&numbers[k], {}, {}, 0});
    }
  }
  const StridedLoop rows(launch.out.sizes(), walked);
  const bool short_rows = rows.rank() > 1 && rows.size() <= kShortRow && rows.size(1) > kShortRow;
  const Tracks tracks = tracks_of(launch, rows, short_rows);

  const auto tiled = [&](char* const* data, int64_t n) { run_tiles(launch, tracks, data, n); };
  const int64_t tiled_grain = grain_for(Cost::kTranscendental);
  if (short_rows) {
    row_starts(rows, walked).parallel_for_each_row(tiled_grain / rows.size(), tiled);
  } else if (std::any_of(tracks.begin(), tracks.begin() + walked.size(),
                         [](const Track& track) { return track.needs_tile(); })) {
    rows.parallel_for_each_row(tiled_grain, tiled);
  } else {
    rows.parallel_for_each_row(grain_for(launch.kernel.cost), [&](char* const* data, int64_t n) {
      Source sources[kMaxOperands];
      for (size_t i = 1; i < walked.size(); ++i) sources[i - 1] = {data[i], rows.stride(i) == 0};
      launch.loop(data[0], sources, n);
    });
  }
}

}  // namespace at::cpu::pointwise
