#pragma once

#include <algorithm>
#include <cstdint>

#include "taper/aten/core/geometry.h"
#include "taper/aten/core/namespaces.h"
#include "taper/aten/core/parallel.h"

namespace at::cpu {

/// A contiguous tensor seen as lines along one dimension, numbered in row-major order.
struct Lines {
  /// Takes a valid `dim`, which may be negative. A 0-dimensional tensor is one line.
  Lines(IntArrayRef sizes, int64_t dim) {
    const auto rank = static_cast<int64_t>(sizes.size());
    if (dim < 0) dim += rank;
    // Unsigned, since the sizes that precede a zero may overflow.
    uint64_t before = 1, after = 1;
    for (int64_t d = 0; d < rank; ++d) {
      if (d != dim) (d < dim ? before : after) *= sizes[d];
    }
    length = rank > 0 ? sizes[dim] : 1;
    step = static_cast<int64_t>(after);
    count = static_cast<int64_t>(before * after);
  }

  /// The offset of a line's first element.
  int64_t start(int64_t line) const {
    return step == 1 ? line * length : line / step * step * length + line % step;
  }

  /// Sets one line of `data` to zero.
  template <class T>
  void clear(T* data, int64_t line) const {
    data += start(line);
    for (int64_t i = 0; i < length; ++i) data[i * step] = 0;
  }

  /// How many lines hold `elements` elements, for the grain of a `parallel_for`.
  int64_t grain(int64_t elements) const { return elements / std::max<int64_t>(length, 1) + 1; }

  /// Calls `body(first, count)` in parallel, on groups of up to `limit` lines that lie side by
  /// side.
  template <class Body>
  void for_each_group(int64_t limit, int64_t grain_elements, const Body& body) const {
    parallel_for(0, count, grain(grain_elements), [&](int64_t line, int64_t end) {
      while (line < end) {
        const int64_t group = step == 1 ? 1 : std::min({limit, end - line, step - line % step});
        body(line, group);
        line += group;
      }
    });
  }

  int64_t count;   ///< The number of lines.
  int64_t length;  ///< The number of elements in each.
  int64_t step;    ///< The distance between two elements of a line.
};

}  // namespace at::cpu
