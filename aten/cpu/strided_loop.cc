#include "taper/aten/cpu/strided_loop.h"

#include <algorithm>

#include "taper/aten/core/parallel.h"

namespace at::cpu {

StridedLoop::StridedLoop(IntArrayRef sizes, ArrayRef<StridedOperand> operands, Order order)
    : operand_count_(operands.size()) {
  TORCH_INTERNAL_ASSERT(operand_count_ <= kMaxOperands);
  for (size_t k = 0; k < operand_count_; ++k) {
    data_[k] = operands[k].data;
    element_sizes_[k] = operands[k].element_size;
  }
  for (size_t back = 1; back <= sizes.size(); ++back) {
    Axis axis{sizes[sizes.size() - back], {}};
    if (axis.size == 1) continue;
    numel_ *= axis.size;
    for (size_t k = 0; k < operand_count_; ++k) {
      const size_t rank = operands[k].sizes.size();
      if (back <= rank && operands[k].sizes[rank - back] != 1) {
        axis.strides[k] = operands[k].strides[rank - back];
      }
    }
    auto position = axes_.end();
    while (order == Order::kMemory && position != axes_.begin() &&
           position[-1].strides[0] > axis.strides[0]) {
      --position;
    }
    axes_.insert(position, axis);
  }
  if (axes_.empty()) axes_.push_back({1, {}});
  merge_axes();
}

void StridedLoop::merge_axes() {
  size_t last = 0;
  for (size_t d = 1; d < axes_.size(); ++d) {
    bool continues = true;
    for (size_t k = 0; k < operand_count_; ++k) {
      continues &= axes_[d].strides[k] == axes_[last].strides[k] * axes_[last].size;
    }
    if (continues) {
      axes_[last].size *= axes_[d].size;
    } else {
      axes_[++last] = axes_[d];
    }
  }
  axes_.resize(last + 1);
}

void StridedLoop::for_each_row(int64_t begin, int64_t end, RowFunction visit) const {
  if (begin >= end) return;
  PerOperand<char*> data = data_;
  DimVector index(axes_.size(), 0);
  const auto move = [&](size_t d, int64_t steps) {
    index[d] += steps;
    for (size_t k = 0; k < operand_count_; ++k) {
      data[k] += steps * axes_[d].strides[k] * element_sizes_[k];
    }
  };
  for (int64_t d = 0, rest = begin; rest > 0; rest /= axes_[d++].size)
    move(d, rest % axes_[d].size);

  while (true) {
    const int64_t count = std::min(axes_[0].size - index[0], end - begin);
    visit(data.data(), count);
    begin += count;
    if (begin == end) return;
    if (index[0] != 0) move(0, -index[0]);
    size_t d = 1;
    for (; index[d] == axes_[d].size - 1; ++d) move(d, -index[d]);
    move(d, 1);
  }
}

void StridedLoop::parallel_for_each_row(int64_t grain, RowFunction visit) const {
  parallel_for(0, numel_, grain,
               [&](int64_t begin, int64_t end) { for_each_row(begin, end, visit); });
}

}  // namespace at::cpu
