#include "taper/distributed/process_group.h"

#include <algorithm>
#include <array>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/overlap.h"
#include "taper/aten/ops/functions.h"
#include "taper/autograd/variable.h"
#include "taper/distributed/engine/alarm.h"
#include "taper/distributed/engine/transfer.h"

namespace c10d {
namespace {

using at::Tensor;
using at::TensorList;
using std::chrono::milliseconds;

constexpr std::array kReductionNames = {"SUM", "AVG",  "PRODUCT", "MIN",
                                        "MAX", "BAND", "BOR",     "BXOR"};

bool can_reduce(at::ScalarType dtype, ReduceOp::RedOpType op) {
  if (at::isComplexType(dtype)) return op == ReduceOp::SUM || op == ReduceOp::AVG;
  if (at::isFloatingType(dtype)) return op < ReduceOp::BAND;
  return op != ReduceOp::AVG && (dtype <= at::kLong || dtype == at::kBool);
}

// MPI has no half types, and NCCL lacks some narrow integers. As an Int, a sum of Bools is their
// OR.
at::ScalarType reduction_dtype(const Tensor& tensor) {
  const at::ScalarType dtype = tensor.scalar_type();
  if (at::isIntegralType(dtype, /*include_bool=*/true)) return at::promoteTypes(dtype, at::kInt);
  return tensor.is_cpu() ? at::promoteTypes(dtype, at::kFloat) : dtype;
}

// Tensors of one shape as a single run of memory, which is their own if that will do.
class Run {
 public:
  Run(TensorList tensors, at::ScalarType dtype) {
    for (const Tensor& tensor : tensors) pieces_.push_back(tensor.detach());
    const Tensor& first = pieces_.front();
    is_copy_ = pieces_.size() > 1 || first.scalar_type() != dtype || !first.is_contiguous() ||
               first.is_conj() || first.is_neg();
    const std::array<int64_t, 2> sizes = {std::ssize(pieces_), first.numel()};
    rows_ = is_copy_ ? at::empty(sizes, first.options().dtype(dtype)) : first.view(sizes);
  }

  bool is_copy() const { return is_copy_; }
  Tensor numbers() const { return (rows_.is_complex() ? at::view_as_real(rows_) : rows_).view(-1); }

  void read() const {
    for (size_t i = 0; is_copy_ && i < pieces_.size(); ++i) row(i).copy_(pieces_[i]);
  }
  void write() const {
    for (size_t i = 0; is_copy_ && i < pieces_.size(); ++i) pieces_[i].copy_(row(i));
  }

 private:
  Tensor row(size_t index) const { return rows_[index].view(pieces_[index].sizes()); }

  std::vector<Tensor> pieces_;
  Tensor rows_;
  bool is_copy_;
};

}  // namespace

int Work::sourceRank() const {
  TORCH_CHECK(false, "sourceRank: only a finished recv into a CPU tensor has one");
}

// Checks the arguments of one operation, and makes a Transfer of them.
class ProcessGroup::Call {
 public:
  Call(ProcessGroup& group, OpType type, const char* name, milliseconds timeout = kUnsetTimeout,
       std::string label = {})
      : group_(group), name_(name), label_(std::move(label)) {
    transfer_.type = type;
    transfer_.timeout = timeout == kUnsetTimeout ? group.timeout_.load() : timeout;
    detail::check_timeout(name, transfer_.timeout);
  }

  // Takes the tensor whose sizes and dtype all ranks share.
  void of(TensorList list) {
    TORCH_CHECK_VALUE(list.size() == 1, name_, ": expected a list of one tensor but got ",
                      list.size());
    check(list[0]);
    model_ = list[0];
    dtype_ = model_.scalar_type();
    details_ += c10::str(" of ", dtype_, model_.sizes(), " on ", model_.device().type());
  }

  // Checks a list with a tensor like that for each rank.
  TensorList one_per_rank(const std::vector<Tensors>& lists) const {
    TORCH_CHECK_VALUE(lists.size() == 1 && std::ssize(lists[0]) == group_.size_, name_,
                      ": expected one list with a tensor for each of the ", group_.size_, " ranks");
    for (const Tensor& tensor : lists[0]) {
      check_kind(tensor);
      TORCH_CHECK_VALUE(tensor.sizes() == model_.sizes(), name_, ": expected tensors of sizes ",
                        model_.sizes(), " but got ", tensor.sizes());
    }
    return lists[0];
  }

  // The same for a list that only the root has.
  TensorList at_root(const std::vector<Tensors>& lists) const {
    if (is_root()) return one_per_rank(lists);
    TORCH_CHECK_VALUE(lists.empty(), name_, ": only the root passes a tensor for each rank");
    return {};
  }

  // Checks one tensor with a part like that for each rank.
  const Tensor& joined(const Tensor& whole) const {
    check_kind(whole);
    TORCH_CHECK_VALUE(whole.numel() == model_.numel() * group_.size_, name_, ": ", group_.size_,
                      " tensors of sizes ", model_.sizes(), " do not make one of sizes ",
                      whole.sizes());
    return whole;
  }

  void reduce_with(ReduceOp::RedOpType op) {
    TORCH_CHECK_VALUE(op < kReductionNames.size(), name_, ": there is no ReduceOp ", int{op});
    TORCH_CHECK_TYPE(can_reduce(dtype_, op), name_, ": ", kReductionNames[op], " does not take ",
                     dtype_, " tensors");
    details_ += c10::str(" with ", kReductionNames[op]);
    dtype_ = reduction_dtype(model_);
    divides_ = op == ReduceOp::AVG && model_.is_cpu();
    transfer_.reduction = divides_ ? ReduceOp::SUM : op;
  }

  void set_peer(const char* role, int64_t rank) {
    TORCH_CHECK_VALUE(rank >= 0 && rank < group_.size_, name_, ": there is no rank ", rank,
                      " in a group of ", group_.size_);
    details_ += c10::str(" ", role, " rank ", rank);
    transfer_.peer = static_cast<int>(rank);
  }

  void set_root(const char* role, int64_t rank, int64_t tensor = 0) {
    TORCH_CHECK_VALUE(tensor == 0, name_, ": rootTensor is ", tensor, " but must be 0");
    set_peer(role, rank);
  }

  void set_tag(int tag) {
    TORCH_CHECK_VALUE(tag >= 0, name_, ": the tag is ", tag, " but must not be negative");
    details_ += c10::str(" with tag ", tag);
    transfer_.tag = tag;
  }

  bool is_root() const { return transfer_.peer == group_.rank_; }

  // Either list may be empty.
  Handle<Work> start(TensorList outputs, TensorList inputs) {
    if (!outputs.empty()) write_to(outputs);
    if (!inputs.empty()) {
      const Run run(inputs, dtype_);
      run.read();
      transfer_.input = run.numbers();
      if (!outputs.empty() && at::may_overlap(transfer_.input, transfer_.output)) {
        transfer_.input = transfer_.input.clone();
      }
    }
    return submit();
  }

  Handle<Work> start_in_place() {
    write_to(model_).read();
    transfer_.input = transfer_.output;
    return submit();
  }

 private:
  void check(const Tensor& tensor) const {
    TORCH_CHECK_VALUE(tensor.defined(), name_, ": got an undefined tensor");
    TORCH_CHECK_TYPE(!tensor.is_encoded(), name_,
                     ": takes only strided tensors of plain numbers; use to_dense or dequantize");
    TORCH_CHECK_VALUE(tensor.is_cpu() || tensor.device() == group_.device_, name_,
                      ": got a tensor on ", tensor.device(), " but this ", group_.getBackendName(),
                      " group is for ", group_.device_,
                      "; move the tensor, or give its device to init_process_group");
  }

  void check_kind(const Tensor& tensor) const {
    check(tensor);
    TORCH_CHECK_TYPE(
        tensor.scalar_type() == model_.scalar_type() && tensor.device() == model_.device(), name_,
        ": expected ", model_.scalar_type(), " tensors on ", model_.device(), " but got ",
        tensor.scalar_type(), " on ", tensor.device());
  }

  Run write_to(TensorList outputs) {
    for (const Tensor& output : outputs) {
      TORCH_CHECK(!at::has_internal_overlap(output), name_,
                  ": more than one element of the written-to tensor refers to a single memory "
                  "location; clone it first");
    }
    Run run(outputs, dtype_);
    transfer_.output = run.numbers();
    transfer_.results = outputs.vec();
    if (run.is_copy() || divides_) {
      transfer_.finish = [run, divisor = divides_ ? group_.size_ : 1] {
        // This may run on any thread, and only this mode can write to every kind of tensor.
        const at::InferenceMode unrecorded;
        if (divisor != 1) run.numbers().div_(divisor);
        run.write();
      };
    }
    return run;
  }

  Handle<Work> submit() {
    transfer_.call = c10::str(name_, details_, label_.empty() ? "" : " for ", label_);
    const auto bytes = [](const Tensor& run) { return run.defined() ? run.nbytes() : 0; };
    const size_t moved = std::max(bytes(transfer_.input), bytes(transfer_.output));
    std::ranges::for_each(transfer_.results, torch::autograd::impl::bump_version);
    Handle<Work> work = group_.start(std::move(transfer_));
    ++group_.operations_;
    group_.bytes_ += static_cast<int64_t>(moved);
    return work;
  }

  ProcessGroup& group_;
  const char* name_;
  std::string label_;
  std::string details_;
  detail::Transfer transfer_ = {};
  Tensor model_;
  // What the engine sees.
  at::ScalarType dtype_ = at::ScalarType::Undefined;
  bool divides_ = false;
};

ProcessGroup::ProcessGroup(int rank, int size, at::Device device, milliseconds timeout)
    : rank_(rank), size_(size), device_(device), timeout_(timeout) {}

void ProcessGroup::setTimeout(milliseconds timeout) {
  detail::check_timeout("setTimeout", timeout);
  timeout_ = timeout;
}

void ProcessGroup::abort() { detail::end_job(c10::str("rank ", rank_, " has called abort")); }

Handle<Work> ProcessGroup::broadcast(const Tensors& tensors, const BroadcastOptions& options) {
  Call call(*this, OpType::BROADCAST, "broadcast", options.timeout, options.label);
  call.of(tensors);
  call.set_root("from", options.rootRank, options.rootTensor);
  return call.is_root() ? call.start({}, tensors) : call.start(tensors, {});
}

Handle<Work> ProcessGroup::allreduce(const Tensors& tensors, const AllreduceOptions& options) {
  Call call(*this, OpType::ALLREDUCE, "allreduce", options.timeout, options.label);
  call.of(tensors);
  call.reduce_with(options.reduceOp);
  return call.start_in_place();
}

Handle<Work> ProcessGroup::reduce(const Tensors& tensors, const ReduceOptions& options) {
  Call call(*this, OpType::REDUCE, "reduce", options.timeout, options.label);
  call.of(tensors);
  call.reduce_with(options.reduceOp);
  call.set_root("to", options.rootRank, options.rootTensor);
  return call.is_root() ? call.start_in_place() : call.start({}, tensors);
}

Handle<Work> ProcessGroup::allgather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                                     const AllgatherOptions& options) {
  Call call(*this, OpType::ALLGATHER, "allgather", options.timeout, options.label);
  call.of(inputs);
  return call.start(call.one_per_rank(outputs), inputs);
}

Handle<Work> ProcessGroup::all_gather_single(const Tensor& output, const Tensor& input,
                                             const AllgatherOptions& options) {
  Call call(*this, OpType::ALLGATHER, "allgather", options.timeout, options.label);
  call.of(input);
  return call.start(call.joined(output), input);
}

Handle<Work> ProcessGroup::gather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                                  const GatherOptions& options) {
  Call call(*this, OpType::GATHER, "gather", options.timeout, options.label);
  call.of(inputs);
  call.set_root("to", options.rootRank);
  return call.start(call.at_root(outputs), inputs);
}

Handle<Work> ProcessGroup::scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                                   const ScatterOptions& options) {
  Call call(*this, OpType::SCATTER, "scatter", options.timeout, options.label);
  call.of(outputs);
  call.set_root("from", options.rootRank);
  return call.start(outputs, call.at_root(inputs));
}

Handle<Work> ProcessGroup::reduce_scatter(const Tensors& outputs,
                                          const std::vector<Tensors>& inputs,
                                          const ReduceScatterOptions& options) {
  Call call(*this, OpType::REDUCE_SCATTER, "reduce_scatter", options.timeout, options.label);
  call.of(outputs);
  call.reduce_with(options.reduceOp);
  return call.start(outputs, call.one_per_rank(inputs));
}

Handle<Work> ProcessGroup::reduce_scatter_single(const Tensor& output, const Tensor& input,
                                                 const ReduceScatterOptions& options) {
  Call call(*this, OpType::REDUCE_SCATTER, "reduce_scatter", options.timeout, options.label);
  call.of(output);
  call.reduce_with(options.reduceOp);
  return call.start(output, call.joined(input));
}

Handle<Work> ProcessGroup::barrier(const BarrierOptions& options) {
  return Call(*this, OpType::BARRIER, "barrier", options.timeout, options.label).start({}, {});
}

Handle<Work> ProcessGroup::send(const Tensors& tensors, int destination, int tag) {
  Call call(*this, OpType::SEND, "send");
  call.of(tensors);
  call.set_peer("to", destination);
  call.set_tag(tag);
  return call.start({}, tensors);
}

Handle<Work> ProcessGroup::recv(const Tensors& tensors, int source, int tag) {
  Call call(*this, OpType::RECV, "recv");
  call.of(tensors);
  call.set_peer("from", source);
  call.set_tag(tag);
  return call.start(tensors, {});
}

Handle<Work> ProcessGroup::recvAnysource(const Tensors& tensors, int tag) {
  Call call(*this, OpType::RECVANYSOURCE, "recvAnysource");
  call.of(tensors);
  call.set_tag(tag);
  return call.start(tensors, {});
}

}  // namespace c10d
