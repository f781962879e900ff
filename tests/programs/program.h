// Seeded random programs of views, in-place writes, broadcasts, hooks, casts and reuse. They use
// only LibTorch's API, so they run against both libraries.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "taper/tests/samples/trial.h"

namespace programs {

using samples::Tensor;
using samples::Tensors;

class Program {
 public:
  enum class Mode : uint8_t {
    kAsWritten,
    /// The same mathematics, spelled so as to avoid what LibTorch refuses or gets wrong.
    kForLibTorch,
    /// Runs in double, with each hook and `detach` replaced by arithmetic of the same slope. Those
    /// turn about the values of the first such run.
    kReference,
  };

  explicit Program(uint64_t seed);

  /// Whether some tensors are float.
  bool mixes_dtypes() const { return seed_ % 3 == 1; }
  /// Whether hooks and `detach` change gradients, in a way that higher derivatives do not share.
  bool alters_gradients() const { return seed_ % 4 == 2; }

  /// Returns the inputs, as leaves that require grad.
  Tensors leaves() const;
  /// Returns the loss, which depends on every tensor that the program makes.
  Tensor run(const Tensors& inputs, Mode mode);
  /// Returns the loss, and the gradients of the leaves, of retaining tensors and at hooks.
  samples::Observation observe(Mode mode);

 private:
  struct Value {
    Tensor tensor;
    bool is_writable;
  };

  int64_t next(int64_t bound);
  Value pick();
  Tensor fitted(torch::IntArrayRef sizes);

  Tensor view_of(const Tensor& x);
  Tensor computed_from(const Tensor& x);
  Tensor with_altered_gradient(const Tensor& fresh);
  void write_to(Tensor target);
  void watch(const Tensor& tensor);

  uint64_t seed_, state_ = 0;
  Mode mode_ = Mode::kAsWritten;
  std::vector<Value> values_;
  Tensors anchors_, retaining_, hooked_;
  size_t next_anchor_ = 0;
  std::deque<Tensor> sightings_;
};

}  // namespace programs
