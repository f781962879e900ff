#include "taper/aten/ops/reduction/dim_set.h"

#include "taper/aten/core/error.h"

namespace at {

DimSet::DimSet(const char* op, OptionalIntArrayRef dims, int64_t rank) {
  if (!dims || dims->empty()) {
    bits_ = ~uint64_t{0};
    return;
  }
  for (int64_t given : *dims) {
    const int64_t dim = wrap_dim(op, given, rank);
    TORCH_CHECK(!contains(dim), op, ": dim ", dim, " appears multiple times in the list of dims ",
                *dims);
    add(dim);
  }
}

DimSet DimSet::broadcast(IntArrayRef from, IntArrayRef to) {
  DimSet dims;
  const size_t added = to.size() - from.size();
  for (size_t d = 0; d < to.size(); ++d) {
    if (d < added || from[d - added] != to[d]) dims.add(d);
  }
  return dims;
}

int64_t DimSet::length(IntArrayRef sizes) const {
  // Only the sizes of an empty tensor can overflow, and then there is no result to divide.
  uint64_t length = 1;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (contains(d)) length *= sizes[d];
  }
  return static_cast<int64_t>(length);
}

DimVector DimSet::remaining(IntArrayRef sizes, bool keepdim) const {
  DimVector result;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (!contains(d)) {
      result.push_back(sizes[d]);
    } else if (keepdim) {
      result.push_back(1);
    }
  }
  return result;
}

}  // namespace at
