#pragma once

#include <algorithm>
#include <cstdint>

#include "taper/aten/core/parallel.h"
#include "taper/aten/ops/reduction/line_layout.h"

namespace at::cpu {

/// Lines, and the ways in which threads go over them.
struct Lines : LineLayout {
  using LineLayout::LineLayout;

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
};

}  // namespace at::cpu
