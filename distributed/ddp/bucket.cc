#include "taper/distributed/ddp/bucket.h"

#include <algorithm>

#include "taper/aten/ops/functions.h"

namespace torch::distributed::detail {

std::vector<std::vector<size_t>> split_by_size(TensorList tensors, double first_cap, double cap) {
  struct Open {
    std::vector<size_t> members;
    double bytes = 0;
  };
  std::vector<Open> open;
  std::vector<std::vector<size_t>> lists;
  for (size_t i = 0; i < tensors.size(); ++i) {
    auto list = std::ranges::find_if(open, [&](const Open& each) {
      const Tensor& member = tensors[each.members.front()];
      return member.dtype() == tensors[i].dtype() && member.device() == tensors[i].device();
    });
    if (list == open.end()) list = open.emplace(list);
    list->members.push_back(i);
    list->bytes += static_cast<double>(tensors[i].nbytes());
    if (list->bytes < (lists.empty() ? first_cap : cap)) continue;
    lists.push_back(std::move(list->members));
    open.erase(list);
  }
  for (Open& rest : open) lists.push_back(std::move(rest.members));
  std::ranges::sort(lists, {}, [](const std::vector<size_t>& list) { return list.back(); });
  return lists;
}

Bucket::Bucket(TensorList tensors) {
  int64_t length = 0;
  for (const Tensor& tensor : tensors) length += tensor.numel();
  buffer_ = at::empty({length}, at::dtype(tensors[0].dtype()).device(tensors[0].device()));
  int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    slots_.push_back(buffer_.narrow(0, start, tensor.numel()).view(tensor.sizes()));
    start += tensor.numel();
  }
}

void Bucket::start_mean(c10d::ProcessGroup& group, const std::string& label) {
  // A sum of half types could overflow. Any other is divided as it is read, which saves a pass.
  const bool is_half = isReducedFloatingType(toRealValueType(buffer_.scalar_type()));
  const c10d::ReduceOp op = is_half ? c10d::ReduceOp::AVG : c10d::ReduceOp::SUM;
  divisor_ = is_half ? 1 : group.getSize();
  work_ = group.allreduce({buffer_}, {.reduceOp = op, .label = label});
}

void Bucket::wait() { std::exchange(work_, nullptr)->wait(); }

void Bucket::read_mean(size_t index, Tensor& out) const {
  at::div_out(out, slots_[index], divisor_);
}

}  // namespace torch::distributed::detail
