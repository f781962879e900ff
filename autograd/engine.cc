#include "taper/autograd/engine.h"

#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <queue>
#include <thread>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/views.h"
#include "taper/autograd/node_hooks.h"

namespace torch::autograd {
namespace {

using TaskId = uint32_t;
constexpr TaskId kNoTask = UINT32_MAX;

// Sums a gradient over the dimensions that were broadcast, and gives it the tensor's dtype.
Tensor conformed(Tensor grad, const InputMetadata& wanted, const Node* producer) {
  const auto blame = [&] { return producer ? producer->name() : "the caller"; };
  if (grad.sizes() != IntArrayRef(wanted.sizes)) {
    TORCH_CHECK(is_expandable_to(wanted.sizes, grad.sizes()), "backward: ", blame(),
                " returned an invalid gradient: got ", grad.sizes(),
                " but expected shape compatible with ", wanted.sizes);
    grad = grad.sum_to_size(wanted.sizes);
  }
  if (grad.scalar_type() != wanted.dtype || grad.device() != wanted.device) {
    TORCH_CHECK(grad.device() == wanted.device || grad.dim() == 0, "backward: ", blame(),
                " returned an invalid gradient: expected device ", wanted.device, " but got ",
                grad.device());
    grad = grad.to(wanted.device, wanted.dtype);
  }
  return grad;
}

bool is_scratch(const Tensor& tensor) {
  return is_unshared(tensor) && !tensor.requires_grad() && tensor.is_non_overlapping_and_dense();
}

void add_into(Tensor& sum, Tensor term) {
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

// All the state of a pass lives here and none on the nodes, so passes may share nodes.
class Executor {
 public:
  explicit Executor(const BackwardPass& pass) : pass_(pass), captured_(pass.targets.size()) {}

  variable_list run() {
    const AutoGradMode mode(pass_.create_graph);
    for (size_t i = 0; i < pass_.targets.size(); ++i) {
      if (pass_.targets[i].is_valid()) targets_[pass_.targets[i].function.get()].push_back(i);
    }
    SmallVector<TaskId, 2> roots;
    for (const Edge& root : pass_.roots) roots.push_back(discover(root));
    for (size_t i = 0; i < roots.size(); ++i) {
      if (roots[i] != kNoTask) deliver(roots[i], pass_.roots[i], pass_.seeds[i], nullptr);
    }
    while (!ready_.empty()) {
      const TaskId id = ready_.top().second;
      ready_.pop();
      execute(tasks_[id]);
    }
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
  };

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
    for (uint32_t i = 0; i < node->num_inputs(); ++i) grads_.emplace_back();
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
    if (!root.is_valid()) return kNoTask;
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
      } else if (!edges[frame.edge].is_valid()) {
        ++frame.edge;
      } else if (const auto [child, is_new] = task_for(edges[frame.edge]); is_new) {
        stack.push_back({child, 0});
      } else {
        link(frame, child);
      }
    }
    return expect(root_id);
  }

  void deliver(TaskId id, const Edge& edge, Tensor grad, const Node* producer) {
    Task& task = tasks_[id];
    if (grad.defined()) {
      add_into(grads_[task.first_grad + edge.input_nr],
               conformed(std::move(grad), task.node->input_metadata(edge.input_nr), producer));
    }
    // The latest op runs first, which frees activations in the reverse order of their making.
    // Leaves take their gradients at once.
    if (--task.pending == 0) {
      ready_.emplace(task.node->num_outputs() == 0 ? UINT64_MAX : task.node->sequence_nr(), id);
    }
  }

  void execute(const Task& task) {
    Node& node = *task.node;
    Tensor* const grads = &grads_[task.first_grad];
    const bool captures = task.is_target && pass_.goal == BackwardPass::Goal::kCapture;
    const bool runs = task.leads_to_target || (!captures && node.num_outputs() == 0);

    if (NodeHooks* hooks = node.hooks()) {
      hooks->transform(grads);
      if (runs || !captures) hooks->fill_retained(grads);
    }
    if (captures) {
      for (const size_t i : targets_[&node]) captured_[i] = grads[pass_.targets[i].input_nr];
    }

    const TaskId* const successors = successors_.data() + task.first_edge;
    SmallVector<Tensor, 4> results(node.num_outputs());
    if (runs && std::any_of(grads, grads + node.num_inputs(), std::mem_fn(&Tensor::defined))) {
      SmallVector<bool, 8> needs;
      for (size_t i = 0; i < results.size(); ++i) needs.push_back(successors[i] != kNoTask);
      node.backward({grads, needs.data(), results.data()});
    }
    if (runs && !pass_.retain_graph) node.release_variables();
    // A gradient that was passed straight on is unshared only once it is dropped here.
    std::for_each_n(grads, node.num_inputs(), std::mem_fn(&Tensor::reset));

    for (size_t i = 0; i < results.size(); ++i) {
      if (successors[i] == kNoTask) continue;
      deliver(successors[i], node.next_edges()[i], std::move(results[i]), &node);
    }
  }

  const BackwardPass& pass_;
  absl::flat_hash_map<const Node*, SmallVector<size_t, 1>> targets_;
  absl::flat_hash_map<const Node*, TaskId> ids_;
  std::vector<Task> tasks_;
  std::vector<TaskId> successors_;
  variable_list grads_;
  std::priority_queue<std::pair<uint64_t, TaskId>> ready_;
  variable_list captured_;
};

// A backward that calls backward continues on a fresh stack after this many levels.
constexpr int kMaxNesting = 64;
thread_local int nesting = 0;

variable_list run_on_new_thread(const BackwardPass& pass) {
  variable_list captured;
  std::exception_ptr failure;
  std::thread([&] {
    try {
      captured = run_backward(pass);
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) std::rethrow_exception(failure);
  return captured;
}

}  // namespace

variable_list run_backward(const BackwardPass& pass) {
  if (nesting == kMaxNesting) return run_on_new_thread(pass);
  ++nesting;
  const absl::Cleanup leave = [] { --nesting; };
  return Executor(pass).run();
}

}  // namespace torch::autograd
