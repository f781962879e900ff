#pragma once

#include <array>
#include <cstdint>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/core/tensor_base.h"

namespace at::cpu {

/// Memory to walk over, with strides in elements.
struct StridedOperand {
  StridedOperand(const TensorBase& tensor)
      : StridedOperand(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.element_size()) {
  }
  StridedOperand(const void* first, IntArrayRef shape, IntArrayRef steps, int64_t element_bytes)
      : data(static_cast<char*>(const_cast<void*>(first))),
        sizes(shape),
        strides(steps),
        element_size(element_bytes) {}

  char* data;
  IntArrayRef sizes;
  IntArrayRef strides;
  int64_t element_size;
};

/// Walks several operands in step, a row at a time. It merges dimensions wherever every operand
/// allows it, so that rows are as long as they can be.
class StridedLoop {
 public:
  static constexpr size_t kMaxOperands = 8;

  /// Receives each operand's address at the start of a run of `count` elements within a row.
  using RowFunction = function_ref<void(char* const* data, int64_t count)>;

  enum class Order : uint8_t {
    /// Follows the first operand through memory.
    kMemory,
    /// Visits indices in row-major order.
    kRowMajor,
  };

  /// Loops over `sizes`, to which the operands broadcast.
  StridedLoop(IntArrayRef sizes, ArrayRef<StridedOperand> operands, Order order = Order::kMemory);

  int64_t numel() const { return numel_; }
  /// How many dimensions are left after merging, at least 1. Dimension 0 is the row.
  int64_t rank() const { return static_cast<int64_t>(axes_.size()); }
  int64_t size(int64_t dim = 0) const { return axes_[dim].size; }
  /// An operand's stride in elements, which is 0 where it is broadcast.
  int64_t stride(size_t operand, int64_t dim = 0) const { return axes_[dim].strides[operand]; }

  /// Visits the elements numbered [begin, end) in loop order.
  void for_each_row(int64_t begin, int64_t end, RowFunction visit) const;
  void for_each_row(RowFunction visit) const { for_each_row(0, numel_, visit); }
  /// Visits all elements, using at most one thread per `grain` of them.
  void parallel_for_each_row(int64_t grain, RowFunction visit) const;

 private:
  template <class T>
  using PerOperand = std::array<T, kMaxOperands>;

  struct Axis {
    int64_t size;
    PerOperand<int64_t> strides;
  };

  void merge_axes();

  size_t operand_count_;
  int64_t numel_ = 1;
  PerOperand<char*> data_{};
  PerOperand<int64_t> element_sizes_{};
  SmallVector<Axis, 5> axes_;
};

}  // namespace at::cpu
