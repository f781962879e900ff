#pragma once

#include <string>
#include <vector>

#include "taper/tests/samples/input.h"

namespace samples {

/// What a tensor held at one moment, in a form that means the same to both libraries.
struct Snapshot {
  std::string dtype = "undefined";
  std::vector<int64_t> sizes;
  std::vector<double> values;
};

/// How closely floating values must agree. Integers always agree exactly.
struct Tolerance {
  /// The dtype of the computation. The coarser of this and the result's own sets the tolerance.
  ScalarType dtype;
  double factor = 1;
  bool same_dtype = true;
};
inline constexpr Tolerance kExactly = {torch::kDouble, 0};

Snapshot snapshot(const Tensor& tensor);
std::vector<Snapshot> snapshots(const std::vector<Tensor>& tensors);

/// Says where two lists of `noun`s first disagree, or returns an empty string.
std::string mismatch(const char* noun, const std::vector<Snapshot>& actual,
                     const std::vector<Snapshot>& expected, const Tolerance& tolerance);

}  // namespace samples
