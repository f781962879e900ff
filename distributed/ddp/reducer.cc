#include "taper/distributed/ddp/reducer.h"

#include <algorithm>
#include <ranges>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/overlap.h"
#include "taper/aten/ops/creation/literals.h"
#include "taper/aten/ops/functions.h"
#include "taper/autograd/variable.h"
#include "taper/distributed/ddp/exchange.h"
#include "taper/nn/embedding.h"

namespace torch::distributed::detail {
namespace {

using autograd::variable_list;

constexpr double kMebibyte = 1 << 20;

// What a rank notes at the end of a pass: of each parameter, of each buffer, and of the pass.
enum Note : int {
  kHasDense = 1,
  kHasSparse = 2,
  kMissedBucket = 4,
  kIsWritten = 8,
  kHasFailed = 16,
};

std::string describe(const char* kind, const std::string& name, const Tensor& tensor) {
  return str(kind, " '", name, "' (", tensor.scalar_type(), tensor.sizes(), " on ",
             tensor.device().type(), tensor.is_encoded() ? ", not strided" : "",
             tensor.is_inference() ? ", for inference)" : ")");
}

// Knowing these spares the first step a dense bucket of a whole table.
std::vector<Tensor> sparse_tables(const nn::Module& root) {
  std::vector<Tensor> tables;
  root.apply([&](const nn::Module& module) {
    const auto add = [&](const auto* table) {
      if (table && table->options.sparse()) tables.push_back(table->weight);
    };
    add(module.as<nn::Embedding>());
    add(module.as<nn::EmbeddingBag>());
  });
  return tables;
}

// Copies a gradient, which may be undefined or sparse, to a dense tensor.
void copy_grad(const Tensor& slot, const Tensor& grad) {
  grad.defined() ? slot.copy_(grad.to_dense()) : slot.zero_();
}

// The gradient of `parameter`, as a dense tensor that may be overwritten.
Tensor& writable_grad(const Tensor& parameter) {
  Tensor& grad = parameter.mutable_grad();
  if (!grad.defined() || grad.is_encoded() || grad.requires_grad()) {
    grad = at::empty_like(parameter.detach());
  }
  return grad;
}

}  // namespace

Reducer::Reducer(std::shared_ptr<nn::Module> module, intrusive_ptr<c10d::ProcessGroup> group,
                 const nn::parallel::DistributedDataParallelOptions& options)
    : module_(std::move(module)), group_(std::move(group)), options_(options) {
  const std::vector<Tensor> tables = sparse_tables(*module_);
  for (const auto& item : module_->named_parameters()) {
    const auto is_it = [&](const Tensor& table) { return table.is_same(item.value()); };
    parameters_.push_back({item.key(), item.value(), std::ranges::any_of(tables, is_it)});
  }

  // The number keeps the buckets of two modules of one shape from being taken for each other's.
  static std::atomic<int64_t> count = 0;
  const Tensor number = at::scalar_tensor(++count, kLong);
  group_->broadcast({number}, {.label = "a new DistributedDataParallel"})->wait();
  name_ = str("model ", number.item<int64_t>());
  broadcast_state();
}

std::vector<Tensor> Reducer::buffers() const {
  return options_.broadcast_buffers() ? module_->buffers() : std::vector<Tensor>();
}

void Reducer::check_ranks_alike() const {
  std::vector<std::string> lines = {str("bucket_cap_mb ", options_.bucket_cap_mb()),
                                    str("broadcast_buffers ", options_.broadcast_buffers())};
  std::string refused;
  const auto add = [&](const char* kind, const std::string& name, const Tensor& tensor) {
    lines.push_back(describe(kind, name, tensor));
    const bool is_elsewhere = !tensor.is_cpu() && tensor.device() != group_->device();
    if (is_elsewhere || tensor.is_encoded() || tensor.is_inference() ||
        has_internal_overlap(tensor)) {
      refused = lines.back();
    }
  };
  for (const Parameter& each : parameters_) {
    const char* const kind = each.has_been_sparse ? "the sparse parameter" : "the parameter";
    add(each.tensor.requires_grad() ? kind : "the frozen parameter", each.name, each.tensor);
  }
  if (options_.broadcast_buffers()) {
    for (const auto& item : module_->named_buffers()) add("the buffer", item.key(), item.value());
  }
  check_alike(*group_, lines);
  TORCH_CHECK(
      refused.empty(), "DistributedDataParallel: ", refused,
      " must be strided, not expanded, made outside InferenceMode, and on the group's device, ",
      group_->device(), "; broadcast_buffers(false) leaves buffers out");
}

void Reducer::check_same_parameters() const {
  const auto is_same = [](const Parameter& each, const Tensor& now) {
    return each.tensor.is_same(now);
  };
  TORCH_CHECK(std::ranges::equal(parameters_, module_->parameters(), is_same),
              "DistributedDataParallel: parameters have been added, removed or replaced since the "
              "module was wrapped; drop the wrapper and wrap it again");
}

void Reducer::broadcast_state() {
  check_same_parameters();
  check_ranks_alike();
  std::vector<Tensor> state = buffers();
  for (const Parameter& each : parameters_) state.push_back(each.tensor);
  broadcast_all(*group_, state, "the state of " + name_, [](size_t) { return true; });
  remember_versions(buffers());
  plan();
}

bool Reducer::has_any_of(const Leaves& leaves) const {
  return std::ranges::any_of(parameters_, [&](const Parameter& each) {
    return leaves.contains(autograd::impl::gradient_edge(each.tensor).function.get());
  });
}

bool Reducer::is_frozen() const {
  return std::ranges::none_of(parameters_,
                              [](const Parameter& each) { return each.tensor.requires_grad(); });
}

// Parameters may have been frozen, thawed or converted since the last pass.
void Reducer::follow_module() {
  check_same_parameters();
  const auto is_as_planned = [](const Parameter& each) {
    if (!each.tensor.requires_grad()) return !each.planned;
    return each.planned && each.planned->describes(each.tensor);
  };
  if (!needs_plan_ && std::ranges::all_of(parameters_, is_as_planned)) return;
  check_ranks_alike();
  plan();
}

// Backward tends to reach parameters in the reverse of their order.
void Reducer::plan() {
  const InferenceMode ordinary(false);
  needs_plan_ = true;
  std::vector<Parameter*> dense;
  std::vector<Tensor> tensors;
  for (Parameter& each : std::views::reverse(parameters_)) {
    each.planned.reset();
    each.bucket.reset();
    if (!each.tensor.requires_grad()) continue;
    each.planned.emplace(each.tensor);
    if (each.has_been_sparse) continue;
    dense.push_back(&each);
    tensors.push_back(each.tensor);
  }

  batches_.clear();
  const double cap = options_.bucket_cap_mb() * kMebibyte;
  for (const std::vector<size_t>& list : split_by_size(tensors, std::min(cap, kMebibyte), cap)) {
    std::vector<Parameter*> members;
    std::vector<Tensor> shapes;
    for (const size_t i : list) {
      dense[i]->bucket = batches_.size();
      dense[i]->slot = members.size();
      members.push_back(dense[i]);
      shapes.push_back(tensors[i]);
    }
    batches_.push_back({Bucket(shapes), std::move(members)});
  }
  needs_plan_ = false;
}

void Reducer::begin(const Leaves& leaves, const std::function<void()>& on_progress) {
  TORCH_CHECK(!is_in_pass_.test_and_set(),
              "DistributedDataParallel: two threads are running backward through one module");
  try {
    follow_module();
    next_batch_ = 0;
    for (Batch& batch : batches_) {
      batch.awaited = 0;
      for (Parameter* member : batch.members) {
        intrusive_ptr<autograd::Node> leaf = autograd::impl::grad_accumulator(member->tensor);
        if (!leaves.contains(leaf.get())) continue;
        ++batch.awaited;
        member->hook = leaf->add_post_hook(
            [&batch, on_progress](const variable_list& outputs, const variable_list&) {
              --batch.awaited;
              on_progress();
              return outputs;
            });
        member->hooked = std::move(leaf);
      }
    }
  } catch (...) {
    end();
    throw;
  }
}

void Reducer::end() noexcept {
  for (Parameter& each : parameters_) {
    if (each.hooked) each.hooked->del_post_hook(each.hook);
    each.hooked.reset();
    each.sent.reset();
  }
  is_in_pass_.clear();
}

bool Reducer::send_ready() {
  // A nested pass may reach a parameter too, and so count it twice.
  while (next_batch_ < batches_.size() && batches_[next_batch_].awaited <= 0) send_next();
  return next_batch_ == batches_.size();
}

void Reducer::send_rest() {
  while (next_batch_ < batches_.size()) send_next();
}

void Reducer::send_next() {
  const NoGradGuard no_grad;
  Batch& batch = batches_[next_batch_];
  for (Parameter* member : batch.members) {
    const Tensor& grad = member->tensor.grad();
    member->sent = grad.defined() && !grad.is_sparse() ? grad : Tensor();
    if (member->sent.defined()) member->sent_version = grad._version();
    copy_grad(batch.bucket.slot(member->slot), member->sent);
  }
  batch.bucket.start_mean(*group_, str("bucket ", next_batch_, " of the gradients of ", name_));
  ++next_batch_;
}

std::vector<int> Reducer::own_notes(TensorList buffers, bool has_failed) const {
  std::vector<int> notes;
  for (const Parameter& each : parameters_) {
    const Tensor& grad = each.tensor.grad();
    const bool is_caught = each.sent.defined()
                               ? each.sent.is_same(grad) && each.sent_version == grad._version()
                               : !grad.defined();
    const int layout = !grad.defined() ? 0 : grad.is_sparse() ? kHasSparse : kHasDense;
    notes.push_back(layout | (is_caught ? 0 : kMissedBucket));
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    const bool is_as_shared =
        i < buffer_versions_.size() && buffer_versions_[i] == buffers[i]._version();
    notes.push_back(is_as_shared ? 0 : kIsWritten);
  }
  notes.push_back(has_failed ? kHasFailed : 0);
  return notes;
}

bool Reducer::finish(bool has_failed) {
  const NoGradGuard no_grad;
  const std::vector<Tensor> shared = buffers();
  const Tensor all_notes = torch::tensor(own_notes(shared, has_failed), kInt);
  const c10d::AllreduceOptions any = {.reduceOp = c10d::ReduceOp::BOR,
                                      .label = "the end of backward through " + name_};
  group_->allreduce({all_notes}, any)->wait();
  for (Batch& batch : batches_) batch.bucket.wait();

  const int* notes = all_notes.data_ptr<int>();
  if (notes[all_notes.numel() - 1] & kHasFailed) return false;
  for (Parameter& each : parameters_) average(each, *notes++);
  share_buffers(shared, notes);
  return true;
}

void Reducer::average(Parameter& parameter, int notes) {
  const Tensor& tensor = parameter.tensor;
  if (!(notes & (kHasDense | kHasSparse))) return;
  if (!(notes & kMissedBucket)) {
    return batches_[*parameter.bucket].bucket.read_mean(parameter.slot, writable_grad(tensor));
  }

  const std::string label = str("the gradient of '", parameter.name, "' in ", name_);
  if (notes & kHasDense) {
    Bucket alone(tensor);
    copy_grad(alone.slot(0), tensor.grad());
    alone.start_mean(*group_, label);
    alone.wait();
    alone.read_mean(0, writable_grad(tensor));
  } else {
    tensor.mutable_grad() = sparse_mean(*group_, tensor, label);
    needs_plan_ |= !std::exchange(parameter.has_been_sparse, true);
  }
}

// Every buffer is sent, since a write through `data()` leaves no trace.
void Reducer::share_buffers(TensorList buffers, const int* notes) {
  broadcast_all(*group_, buffers, "the buffers of " + name_,
                [&](size_t i) { return (notes[i] & kIsWritten) != 0; });
  remember_versions(buffers);
}

void Reducer::remember_versions(TensorList buffers) {
  buffer_versions_.clear();
  for (const Tensor& buffer : buffers) buffer_versions_.push_back(buffer._version());
}

}  // namespace torch::distributed::detail
