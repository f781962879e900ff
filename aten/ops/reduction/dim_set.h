#pragma once

#include <cstdint>

#include "taper/aten/core/geometry.h"
#include "taper/aten/core/namespaces.h"

namespace at {

/// The dimensions that a reduction removes.
class DimSet {
 public:
  /// Checks and wraps `dims`. An absent or empty list stands for every dimension.
  DimSet(const char* op, OptionalIntArrayRef dims, int64_t rank);

  /// The dimensions that broadcasting `from` to `to` adds or stretches.
  static DimSet broadcast(IntArrayRef from, IntArrayRef to);

  bool contains(size_t dim) const { return (bits_ >> dim & 1) != 0; }

  /// How many elements of a tensor of these sizes go into each result.
  int64_t length(IntArrayRef sizes) const;

  /// The sizes of the result.
  DimVector remaining(IntArrayRef sizes, bool keepdim) const;

 private:
  DimSet() = default;
  void add(size_t dim) { bits_ |= uint64_t{1} << dim; }

  uint64_t bits_ = 0;
};

}  // namespace at
