#include <algorithm>
#include <numeric>

#include "taper/aten/core/error.h"
#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/indexing/kernels.gen.h"
#include "taper/aten/cpu/scratch.h"

namespace at::cpu {
namespace {

/// The mask is scanned in blocks, whose true positions fit a buffer on the stack.
constexpr int64_t kBlock = 2048;
constexpr int64_t kBlocksPerThread = 16;

/// Flags are taken in groups of a fixed size, which the compiler turns into vector code.
constexpr int64_t kGroup = 16;

inline int64_t count_true(const uint8_t* flags, int64_t length) {
  int64_t count = 0;
  int64_t i = 0;
  for (; i + kGroup <= length; i += kGroup) {
    uint8_t in_group = 0;
    for (int64_t k = 0; k < kGroup; ++k) in_group += flags[i + k] != 0;
    count += in_group;
  }
  for (; i < length; ++i) count += flags[i] != 0;
  return count;
}

/// Writes the coordinates of the true elements among [first, first + length) of `flags`.
void list_true(int64_t* out, const uint8_t* flags, int64_t first, int64_t length,
               IntArrayRef sizes) {
  // Storing every position and keeping only the true ones leaves no branch to mispredict.
  uint16_t found[kBlock];
  int64_t count = 0;
  for (int64_t group = 0; group < length; group += kGroup) {
    const int64_t end = std::min(group + kGroup, length);
    if (count_true(flags + first + group, end - group) == 0) continue;
    for (int64_t i = group; i < end; ++i) {
      found[count] = static_cast<uint16_t>(i);
      count += flags[first + i] != 0;
    }
  }

  const int64_t rank = std::ssize(sizes);
  if (rank == 1) {
    for (int64_t k = 0; k < count; ++k) out[k] = first + found[k];
    return;
  }
  // The outer coordinates change only from one row of the mask to the next.
  const int64_t width = sizes.back();
  int64_t outer[kMaxDims];
  int64_t row_start = -width;
  for (int64_t k = 0; k < count; ++k, out += rank) {
    const int64_t position = first + found[k];
    if (position - row_start >= width) {
      int64_t row = position / width;
      row_start = row * width;
      for (int64_t d = rank - 2; d >= 0; row /= sizes[d--]) outer[d] = row % sizes[d];
    }
    for (int64_t d = 0; d < rank - 1; ++d) out[d] = outer[d];
    out[rank - 1] = position - row_start;
  }
}

}  // namespace

void true_coordinates(const TensorBase& result, const TensorBase& mask, int64_t count) {
  if (result.numel() == 0) return;
  const TensorBase contiguous = dense(mask, kBool);
  const auto* flags = static_cast<const uint8_t*>(contiguous.data_ptr());
  const int64_t blocks = (mask.numel() + kBlock - 1) / kBlock;
  const auto for_each_block = [&](auto visit) {
    parallel_for(0, blocks, kBlocksPerThread, [&](int64_t begin, int64_t end) {
      for (int64_t b = begin; b < end; ++b) visit(b, std::min(kBlock, mask.numel() - b * kBlock));
    });
  };

  const Scratch<int64_t> starts(blocks + 1);
  starts[0] = 0;
  for_each_block(
      [&](int64_t b, int64_t length) { starts[b + 1] = count_true(flags + b * kBlock, length); });
  std::partial_sum(starts.data(), starts.data() + blocks + 1, starts.data());
  TORCH_CHECK(starts[blocks] == count, "nonzero: expected ", count,
              " true elements, but the mask has ", starts[blocks]);

  int64_t* out = result.data_ptr<int64_t>();
  for_each_block([&](int64_t b, int64_t length) {
    if (starts[b] == starts[b + 1]) return;
    list_true(out + starts[b] * mask.dim(), flags, b * kBlock, length, mask.sizes());
  });
}

}  // namespace at::cpu
