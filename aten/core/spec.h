#pragma once

#include <utility>

#include "taper/aten/core/geometry.h"
#include "taper/aten/core/namespaces.h"
#include "taper/aten/core/scalar_type.h"

namespace at {

class TensorBase;

/// Describes a tensor that does not exist yet: what a shape function says about an output.
struct Spec {
  Spec(IntArrayRef shape, ScalarType type, MemoryFormat format = MemoryFormat::Contiguous)
      : sizes(shape.begin(), shape.end()), strides(dense_strides(shape, format)), dtype(type) {}

  /// The sizes and dtype of `tensor`, with its dimensions in the same order but without gaps.
  static Spec like(const TensorBase& tensor);

  /// A tensor with exactly these strides.
  static Spec strided(IntArrayRef sizes, IntArrayRef strides, ScalarType dtype) {
    Spec spec;
    spec.sizes.assign(sizes.begin(), sizes.end());
    spec.strides.assign(strides.begin(), strides.end());
    spec.dtype = dtype;
    return spec;
  }

  /// An output that is not wanted, and stays undefined.
  static Spec absent() { return {}; }

  /// Says that the kernel can write to a destination with other strides than these.
  Spec any_strides() const {
    Spec spec = *this;
    spec.accepts_any_strides = true;
    return spec;
  }

  /// Says also that all elements get one value, so the destination may overlap itself.
  Spec one_value() const {
    Spec spec = any_strides();
    spec.accepts_overlap = true;
    return spec;
  }

  /// Whether `tensor` has these sizes and, where they matter, these strides.
  bool describes_layout_of(const TensorBase& tensor) const;

  DimVector sizes;
  DimVector strides;
  ScalarType dtype = ScalarType::Undefined;
  bool accepts_any_strides = false;
  bool accepts_overlap = false;

 private:
  Spec() = default;
};

}  // namespace at
