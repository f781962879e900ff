#include "taper/autograd/engine.h"

#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <queue>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/autocast.h"
#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/interception.h"
#include "taper/aten/ops/views.h"
#include "taper/autograd/anomaly_report.h"
#include "taper/autograd/node_hooks.h"
#include "taper/autograd/pass_streams.h"
#include "taper/autograd/thread_state.h"

namespace torch::autograd {
namespace {

using TaskId = uint32_t;
using Ready = std::pair<uint64_t, TaskId>;
constexpr TaskId kNoTask = UINT32_MAX;
constexpr uint64_t kAtOnce = UINT64_MAX;
constexpr size_t kTypicalLeaves = 24;

// Note [Layouts of gradients]
// A gradient has its tensor's layout, with two exceptions. The formulas of sparse tensors read what
// they need from any layout, and a strided leaf keeps a sparse gradient, as an embedding's does.
Tensor laid_out(const Tensor& grad, const InputMetadata& wanted, bool is_leaf) {
  if (wanted.layout == kSparse || wanted.layout == kSparseCsr) return grad;
  if (wanted.layout == kMkldnn) return grad.is_mkldnn() ? grad : grad.to_dense().to_mkldnn();
  return is_leaf && grad.is_sparse() ? grad : grad.to_dense();
}

// Sums a gradient over the dimensions that were broadcast, and gives it the tensor's dtype.
[[gnu::noinline]] Tensor converted(Tensor grad, const Edge& edge, const Node* producer) {
  const InputMetadata& wanted = edge.function->input_metadata(edge.input_nr);
  const auto blame = [&] { return producer ? producer->name() : "the caller"; };
  if (grad.is_complex() && !isComplexType(wanted.dtype)) grad = at::real(grad);
  if (grad.sizes() != IntArrayRef(wanted.sizes)) {
    TORCH_CHECK(is_expandable_to(wanted.sizes, grad.sizes()), "backward: ", blame(),
                " returned an invalid gradient: got ", grad.sizes(),
                " but expected shape compatible with ", wanted.sizes);
    grad = grad.to_dense().sum_to_size(wanted.sizes);
  }
  if (grad.scalar_type() != wanted.dtype || grad.device() != wanted.device) {
    TORCH_CHECK(grad.device() == wanted.device || grad.dim() == 0, "backward: ", blame(),
                " returned an invalid gradient: expected device ", wanted.device, " but got ",
                grad.device());
    grad = grad.to(wanted.device, wanted.dtype);
  }
  if (!grad.is_encoded() && wanted.layout == kStrided) return grad;
  return laid_out(grad, wanted, /*is_leaf=*/edge.function->num_outputs() == 0);
}

void conform(Tensor& grad, const Edge& edge, const Node* producer) {
  const InputMetadata& wanted = edge.function->input_metadata(edge.input_nr);
  if (!wanted.describes(grad)) grad = converted(std::move(grad), edge, producer);
}

bool is_scratch(const Tensor& tensor) {
  return is_unshared(tensor) && tensor.impl().is_bare() && tensor.is_non_overlapping_and_dense();
}

void add_into(Tensor& sum, Tensor&& term) {
  if (!sum.defined()) {
    sum = std::move(term);
  } else if (!GradMode::is_enabled() && is_scratch(sum)) {
    sum.add_(term);
  } else if (!GradMode::is_enabled() && is_scratch(term)) {
    term.add_(sum);
    sum = std::move(term);
  } else {
    sum = sum.add(term);
  }
}

[[gnu::noinline]] void add_on_stream(Tensor& sum, Tensor&& term, Stream stream) {
  PassStreams::hand_over(term, stream);
  OptionalStreamGuard guard;
  if (sum.defined()) guard.reset_stream(stream);
  add_into(sum, std::move(term));
}

// Runs a node between its hooks, and under the eyes of anomaly mode.
void run_watched(Node& node, const BackwardCall& call) {
  const NodeHooks* hooks = node.hooks();
  variable_list received;
  if (hooks) {
    hooks->run_pre_hooks(node, call.grads);
    if (!hooks->after.empty()) received.assign(call.grads, call.grads + node.num_inputs());
  }
  run_traced(node, call);
  for (size_t i = 0; i < node.num_outputs(); ++i) {
    Tensor& result = call.results[i];
    if (!call.needs[i]) result.reset();
    if (!result.defined()) continue;
    conform(result, node.next_edge(i), &node);
    if (AnomalyMode::is_enabled()) check_for_nan(node, i, result);
  }
  if (!received.empty()) hooks->run_post_hooks(node, call.results, std::move(received));
}

[[gnu::noinline]] void run_observed(Node& node, const BackwardCall& call) {
  const TensorList grads(call.grads, node.num_inputs());
  at::ObservedScope scope(at::Observer::Activity::kBackward, node.name(), grads);
  run_watched(node, call);
  scope.note_results({call.results, node.num_outputs()});
  scope.finish();
}

// All the state of a pass lives here and none on the nodes, so passes may share nodes.
class Executor {
 public:
  explicit Executor(const BackwardPass& pass)
      : pass_(pass),
        oldest_(pass.targets.empty() ? 0 : UINT64_MAX),
        captured_(pass.targets.size()) {}
  ~Executor() { pass_over(0); }

  void when_past(uint64_t sequence_nr, std::function<void()> action) {
    actions_.emplace(sequence_nr, std::move(action));
  }

  variable_list run() {
    const AutoGradMode mode(pass_.create_graph);
    for (size_t i = 0; i < pass_.targets.size(); ++i) {
      const Node* target = pass_.targets[i].function.get();
      if (!target) continue;
      targets_[target].push_back(i);
      oldest_ = std::min(oldest_, target->sequence_nr());
    }
    ids_.reserve(kTypicalLeaves);
    SmallVector<TaskId, 2> roots;
    for (const Edge& root : pass_.roots) roots.push_back(discover(root));
    for (size_t i = 0; i < roots.size(); ++i) {
      if (roots[i] != kNoTask) deliver(roots[i], pass_.roots[i], Tensor(pass_.seeds[i]), nullptr);
    }
    while (!ready_.empty()) {
      const auto [priority, id] = ready_.top();
      ready_.pop();
      if (!actions_.empty() && priority != kAtOnce) pass_over(priority + 1);
      tasks_[id].is_on_device ? execute_on_streams(tasks_[id]) : execute(tasks_[id]);
    }
    streams_.finish(captured_);
    return std::move(captured_);
  }

 private:
  struct Task {
    Node* node;
    // Where its edges start in `successors_`, and its gradients in `grads_`.
    uint32_t first_edge;
    uint32_t first_grad;
    // How many gradients have yet to arrive.
    uint32_t pending = 0;
    bool is_target = false;
    bool leads_to_target = false;
    // Whether any of its gradients is not on the CPU.
    bool is_on_device = false;
  };

  // Runs the actions that wait for nodes from `sequence_nr` up.
  void pass_over(uint64_t sequence_nr) {
    const auto first = actions_.lower_bound(sequence_nr);
    for (auto action = first; action != actions_.end(); ++action) action->second();
    actions_.erase(first, actions_.end());
  }

  // What is older than every target cannot lead to one, so a pass costs nothing for it.
  bool is_worth_exploring(const Edge& edge) const {
    return edge.is_valid() && edge.function->sequence_nr() >= oldest_;
  }

  // Returns the task for an edge's node, and whether it is new.
  std::pair<TaskId, bool> task_for(const Edge& edge) {
    const auto id = static_cast<TaskId>(tasks_.size());
    Node* node = edge.function.get();
    bool is_target = false;
    // Most nodes made a temporary, and are now owned by one edge: they cannot be met again.
    if (!edge.function.unique()) {
      const auto [entry, is_new] = ids_.try_emplace(node, id);
      if (!is_new) return {entry->second, false};
      is_target = targets_.contains(node);
    }
    tasks_.push_back({.node = node,
                      .first_edge = static_cast<uint32_t>(successors_.size()),
                      .first_grad = static_cast<uint32_t>(grads_.size()),
                      .is_target = is_target,
                      .leads_to_target = pass_.targets.empty()});
    for (uint32_t i = 0; i < node->num_outputs(); ++i) successors_.push_back(kNoTask);
    for (uint32_t i = 0; i < node->num_inputs(); ++i) {
      grads_.emplace_back();
      tasks_.back().is_on_device |= !node->input_metadata(i).device.is_cpu();
    }
    return {id, true};
  }

  // Counts one more gradient on its way to a fully explored task, unless it is of no use there.
  TaskId expect(TaskId id) {
    Task& task = tasks_[id];
    if (!task.is_target && !task.leads_to_target) return kNoTask;
    ++task.pending;
    return id;
  }

  // Explores the graph below `root`, depth first, and returns the root's task if it is needed.
  TaskId discover(const Edge& root) {
    if (!is_worth_exploring(root)) return kNoTask;
    struct Frame {
      TaskId id;
      uint32_t edge;
    };
    SmallVector<Frame, 32> stack;
    const auto link = [&](Frame& parent, TaskId child) {
      Task& task = tasks_[parent.id];
      child = expect(child);
      successors_[task.first_edge + parent.edge++] = child;
      task.leads_to_target |= child != kNoTask;
    };

    const auto [root_id, root_is_new] = task_for(root);
    if (root_is_new) stack.push_back({root_id, 0});
    while (!stack.empty()) {
      Frame& frame = stack.back();
      const ArrayRef<Edge> edges = tasks_[frame.id].node->next_edges();
      if (frame.edge == edges.size()) {
        const TaskId finished = frame.id;
        stack.pop_back();
        if (!stack.empty()) link(stack.back(), finished);
      } else if (!is_worth_exploring(edges[frame.edge])) {
        ++frame.edge;
      } else if (const auto [child, is_new] = task_for(edges[frame.edge]); is_new) {
        stack.push_back({child, 0});
      } else {
        link(frame, child);
      }
    }
    return expect(root_id);
  }

  void deliver(TaskId id, const Edge& edge, Tensor&& grad, const Node* producer) {
    Task& task = tasks_[id];
    if (grad.defined()) {
      const InputMetadata& wanted = task.node->input_metadata(edge.input_nr);
      conform(grad, edge, producer);
      Tensor& sum = grads_[task.first_grad + edge.input_nr];
      if (wanted.device.is_cpu()) {
        add_into(sum, std::move(grad));
      } else {
        add_on_stream(sum, std::move(grad), streams_.consumer(*task.node, edge.input_nr));
      }
    }
    // The latest op runs first, which frees activations in the reverse order of their making.
    // Leaves take their gradients at once.
    if (--task.pending == 0) {
      ready_.emplace(task.node->num_outputs() == 0 ? kAtOnce : task.node->sequence_nr(), id);
    }
  }

  [[gnu::noinline]] void execute_on_streams(const Task& task) {
    const PassStreams::Scope scope(streams_, *task.node);
    execute(task);
  }

  void execute(const Task& task) {
    Node& node = *task.node;
    Tensor* const grads = &grads_[task.first_grad];
    const bool captures = task.is_target && pass_.goal == BackwardPass::Goal::kCapture;
    const bool runs = task.leads_to_target || (!captures && node.num_outputs() == 0);

    const NodeHooks* hooks = node.hooks();
    if (hooks) {
      hooks->run_tensor_hooks(grads);
      hooks->fill_retained(grads);
    }
    if (captures) {
      for (const size_t i : targets_[&node]) captured_[i] = grads[pass_.targets[i].input_nr];
    }

    const TaskId* const successors = successors_.data() + task.first_edge;
    SmallVector<Tensor, 4> results(node.num_outputs());
    if (runs) {
      SmallVector<bool, 8> needs;
      for (size_t i = 0; i < results.size(); ++i) needs.push_back(successors[i] != kNoTask);
      const BackwardCall call{grads, needs.data(), results.data(), !pass_.retain_graph};
      if (at::interception.has(at::Interception::kObserver)) {
        run_observed(node, call);
      } else {
        hooks || AnomalyMode::is_enabled() ? run_watched(node, call) : node.run(call);
      }
    }
    // A gradient that was passed straight on is unshared only once it is dropped here.
    std::for_each_n(grads, node.num_inputs(), std::mem_fn(&Tensor::reset));

    for (size_t i = 0; i < results.size(); ++i) {
      if (successors[i] == kNoTask) continue;
      deliver(successors[i], node.next_edges()[i], std::move(results[i]), &node);
      // The next result may be this tensor too, and is unshared only once this handle has gone.
      results[i].reset();
    }
  }

  const BackwardPass& pass_;
  uint64_t oldest_;
  absl::flat_hash_map<const Node*, SmallVector<size_t, 1>> targets_;
  absl::flat_hash_map<const Node*, TaskId> ids_;
  // A small graph's pass allocates nothing for these.
  SmallVector<Task, 64> tasks_;
  SmallVector<TaskId, 128> successors_;
  SmallVector<Tensor, 64> grads_;
  std::priority_queue<Ready, SmallVector<Ready, 16>> ready_;
  std::multimap<uint64_t, std::function<void()>> actions_;
  variable_list captured_;
  PassStreams streams_;
};

// A backward that calls backward continues on a fresh stack after this many levels.
constexpr int kMaxNesting = 64;
thread_local int nesting = 0;
thread_local Executor* innermost = nullptr;

std::atomic<std::unique_ptr<PassWatcher> (*)()> make_watcher = nullptr;
thread_local PassWatcher* watcher = nullptr;

variable_list run_nested(const BackwardPass& pass) {
  if (nesting == kMaxNesting) {
    variable_list captured;
    continue_on_new_stack([&, outer = watcher] {
      watcher = outer;
      captured = run_nested(pass);
    });
    return captured;
  }
  if (watcher) watcher->before(pass);
  Executor executor(pass);
  ++nesting;
  const absl::Cleanup leave = [outer = std::exchange(innermost, &executor)] {
    innermost = outer;
    --nesting;
  };
  return executor.run();
}

variable_list run_outermost(const BackwardPass& pass, PassWatcher& own) {
  watcher = &own;
  const absl::Cleanup leave = [] { watcher = nullptr; };
  absl::Cleanup abandon = [&] { own.abandon(); };
  variable_list captured = run_nested(pass);
  std::move(abandon).Cancel();
  own.finish();
  return captured;
}

}  // namespace

variable_list run_backward(const BackwardPass& pass) {
  // A gradient has the precision that its op ran in.
  std::optional<at::autocast::Guard> uncast;
  if (at::interception.has(at::Interception::kAutocast)) {
    uncast.emplace(at::autocast::Settings{0, at::autocast::Settings::current().dtypes});
  }
  const auto make = make_watcher.load();
  return make && !watcher ? run_outermost(pass, *make()) : run_nested(pass);
}

void watch_passes(std::unique_ptr<PassWatcher> (*make)()) { make_watcher = make; }

void when_past(uint64_t sequence_nr, std::function<void()> action) {
  if (innermost) innermost->when_past(sequence_nr, std::move(action));
}

}  // namespace torch::autograd
