#pragma once

#include <string>
#include <vector>

#include "taper/distributed/process_group.h"

namespace torch::distributed::detail {

/// Splits the positions in `tensors` into lists of one dtype and device, each of which is closed
/// when it has `cap` bytes. They keep their order, and the lists are in that of their last members.
std::vector<std::vector<size_t>> split_by_size(TensorList tensors, double first_cap, double cap);

/// One buffer with a slot for each of several tensors of one dtype and device.
class Bucket {
 public:
  explicit Bucket(TensorList tensors);

  const Tensor& buffer() const { return buffer_; }
  const Tensor& slot(size_t index) const { return slots_[index]; }

  /// Starts to combine it with the other ranks'.
  void start_mean(c10d::ProcessGroup& group, const std::string& label);
  void wait();
  /// Copies a slot's mean, once it has been waited for.
  void read_mean(size_t index, Tensor& out) const;

 private:
  Tensor buffer_;
  std::vector<Tensor> slots_;
  c10d::Handle<c10d::Work> work_;
  int divisor_ = 1;
};

}  // namespace torch::distributed::detail
