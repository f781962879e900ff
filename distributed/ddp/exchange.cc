#include "taper/distributed/ddp/exchange.h"

#include <algorithm>
#include <string_view>

#include "taper/aten/ops/creation/from_blob.h"
#include "taper/aten/ops/creation/literals.h"
#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/operators.h"
#include "taper/distributed/ddp/bucket.h"

namespace torch::distributed::detail {
namespace {

constexpr double kBroadcastBytes = 64 << 20;

// Returns the ranks' tensors along a new first dimension.
Tensor stack_ranks(c10d::ProcessGroup& group, const Tensor& own, const std::string& label) {
  std::vector<int64_t> sizes = own.sizes().vec();
  sizes.insert(sizes.begin(), group.getSize());
  Tensor all = own.new_empty(sizes);
  group.all_gather_single(all, own, {.label = label})->wait();
  return all;
}

// Returns the ranks' tensors, whose first dimensions have `lengths`.
std::vector<Tensor> gather_uneven(c10d::ProcessGroup& group, const Tensor& own,
                                  const Tensor& lengths, const std::string& label) {
  std::vector<int64_t> sizes = own.sizes().vec();
  sizes[0] = lengths.max().item<int64_t>();
  const Tensor padded = own.new_zeros(sizes);
  padded.narrow(0, 0, own.size(0)).copy_(own);
  std::vector<Tensor> all = stack_ranks(group, padded, label).unbind();
  for (size_t i = 0; i < all.size(); ++i) all[i] = all[i].narrow(0, 0, lengths[i].item<int64_t>());
  return all;
}

// Each line ends with a zero.
std::vector<std::string_view> lines_in(const Tensor& text) {
  std::vector<std::string_view> lines;
  const auto* const start = static_cast<const char*>(text.data_ptr());
  for (int64_t at = 0; at < text.numel(); at += std::ssize(lines.back()) + 1) {
    lines.emplace_back(start + at);
  }
  return lines;
}

}  // namespace

void check_alike(c10d::ProcessGroup& group, const std::vector<std::string>& lines) {
  const std::string label = "the comparison of the models";
  std::string text;
  for (const std::string& line : lines) text += line + '\0';
  const Tensor own = at::from_blob(text.data(), {std::ssize(text)}, kByte);
  const Tensor lengths = stack_ranks(group, at::scalar_tensor(own.numel(), kLong), label);
  const std::vector<Tensor> texts = gather_uneven(group, own, lengths, label);

  const std::vector<std::string_view> first = lines_in(texts[0]);
  for (size_t rank = 1; rank < texts.size(); ++rank) {
    const std::vector<std::string_view> other = lines_in(texts[rank]);
    const auto [ours, theirs] = std::ranges::mismatch(first, other);
    TORCH_CHECK(ours == first.end() && theirs == other.end(),
                "DistributedDataParallel: the ranks' models differ: rank 0 has ",
                ours == first.end() ? "nothing" : *ours, " where rank ", rank, " has ",
                theirs == other.end() ? "nothing" : *theirs);
  }
}

void broadcast_all(c10d::ProcessGroup& group, TensorList tensors, const std::string& label,
                   function_ref<bool(size_t)> is_written) {
  const bool is_root = group.getRank() == 0;
  for (const std::vector<size_t>& list : split_by_size(tensors, kBroadcastBytes, kBroadcastBytes)) {
    std::vector<Tensor> members;
    for (const size_t i : list) members.push_back(tensors[i].detach());
    const Bucket bucket(members);
    for (size_t i = 0; is_root && i < members.size(); ++i) bucket.slot(i).copy_(members[i]);
    group.broadcast({bucket.buffer()}, {.label = label})->wait();
    for (size_t i = 0; !is_root && i < members.size(); ++i) {
      const bool compares = members[i].is_cpu() || !is_written(list[i]);
      if (!compares || !members[i].equal(bucket.slot(i))) members[i].copy_(bucket.slot(i));
    }
  }
}

Tensor sparse_mean(c10d::ProcessGroup& group, const Tensor& parameter, const std::string& label) {
  Tensor own = parameter.grad().defined() ? parameter.grad().coalesce() : Tensor();
  const std::vector<int64_t> shape = {own.defined() ? own._nnz() : 0,
                                      own.defined() ? own.sparse_dim() : -1};
  const Tensor shapes = stack_ranks(group, torch::tensor(shape), label);
  const Tensor counts = shapes.select(1, 0), dims = shapes.select(1, 1);
  const auto sparse_dim = dims.max().item<int64_t>();
  TORCH_CHECK((dims.eq(sparse_dim) | dims.eq(-1)).all().item<bool>(),
              "DistributedDataParallel: ", label,
              " has a different number of sparse dimensions on different ranks");

  std::vector<int64_t> no_values = parameter.sizes().slice(sparse_dim).vec();
  no_values.insert(no_values.begin(), 0);
  const Tensor indices =
      own.defined() ? own._indices().t() : parameter.new_empty({0, sparse_dim}, kLong);
  const Tensor values = own.defined() ? own._values() : parameter.new_empty(no_values);
  // Dividing first keeps a sum of half types from overflowing.
  const Tensor all_indices = at::cat(gather_uneven(group, indices, counts, label)).t();
  const Tensor all_values = at::cat(gather_uneven(group, values / group.getSize(), counts, label));
  return at::_sparse_coo_tensor_unsafe(all_indices, all_values, parameter.sizes()).coalesce();
}

}  // namespace torch::distributed::detail
