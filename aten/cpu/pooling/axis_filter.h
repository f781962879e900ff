#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "taper/aten/core/scalar_type.h"
#include "taper/aten/ops/pooling/window.h"

namespace at::cpu {

/// A linear map along one dimension, in which each output blends a run of adjacent inputs.
/// Neither end of the run moves backwards from one output to the next, so the transpose is such a
/// map too, and a backward pass gathers just as a forward pass does.
struct AxisFilter {
  /// One output: `scale * sum(weights[weight + t] * input[first + t] for t < count)`.
  struct Band {
    int64_t first, count, weight;
    double scale;

    bool operator==(const Band&) const = default;
  };

  /// Makes room for every band at once, so a size beyond the memory fails before any work.
  AxisFilter(int64_t input_count, int64_t output_count) : inputs(input_count) {
    bands.reserve(output_count);
  }

  int64_t outputs() const { return static_cast<int64_t>(bands.size()); }

  /// The most inputs that any output blends.
  int64_t widest() const;

  int64_t inputs;
  std::vector<Band> bands;
  std::vector<double> weights;
  /// Whether all the weights are equal, in which case every band shares the same run of them.
  bool is_box = false;
};

/// The transpose of `filter`.
AxisFilter transposed(const AxisFilter& filter);

/// Averages the windows of `axis`. A `divisor` other than zero replaces their sizes.
AxisFilter window_average(const WindowAxis& axis, bool count_include_pad, int64_t divisor);

/// Averages `outputs` windows spread evenly over the inputs.
AxisFilter adaptive_average(int64_t inputs, int64_t outputs);

/// How an upsampling op lays its outputs over the inputs.
struct Sampling {
  int64_t inputs, outputs;
  bool align_corners;
  double scale;      ///< Outputs per input if positive; otherwise the sizes give it.
  ScalarType dtype;  ///< Of the data.
};

/// Interpolates with the filter called "nearest", "linear" or "cubic".
AxisFilter interpolation(std::string_view name, const Sampling& sampling);

}  // namespace at::cpu
