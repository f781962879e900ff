#include "taper/distributed/ddp/round.h"

#include <algorithm>
#include <mutex>

#include "taper/aten/core/grad_mode.h"
#include "taper/autograd/engine.h"
#include "taper/autograd/graph_walk.h"
#include "taper/autograd/node_hooks.h"

namespace torch::distributed::detail {
namespace {

using autograd::BackwardPass;
using autograd::variable_list;
using Reducers = std::vector<std::shared_ptr<Reducer>>;

// It is never destroyed, since a global's destructor may run backward.
struct Roster {
  static Roster& get() {
    static auto* const roster = new Roster;
    return *roster;
  }

  // The newest comes first, which is the same order on all ranks.
  Reducers living() {
    const std::lock_guard lock(mutex);
    std::erase_if(reducers, std::mem_fn(&std::weak_ptr<Reducer>::expired));
    if (reducers.empty()) autograd::watch_passes(nullptr);
    Reducers alive;
    for (const std::weak_ptr<Reducer>& each : reducers) {
      if (auto reducer = each.lock()) alive.insert(alive.begin(), std::move(reducer));
    }
    return alive;
  }

  std::mutex mutex;
  std::vector<std::weak_ptr<Reducer>> reducers;
};

// It does nothing but be found on a node.
struct OutputMark final : autograd::FunctionPreHook {
  explicit OutputMark(const std::shared_ptr<Reducer>& owner) : reducer(owner) {}
  variable_list operator()(const variable_list& grads) override { return grads; }

  std::weak_ptr<Reducer> reducer;
};

// What a pass will get to.
struct Reach {
  explicit Reach(const BackwardPass& pass) {
    for (const autograd::Edge& target : pass.targets) {
      if (target.is_valid()) leaves.insert(target.function.get());
    }
    if (!pass.targets.empty()) return;
    autograd::walk_graph(pass.roots, [&](autograd::Node& node) {
      if (node.num_outputs() == 0) leaves.insert(&node);
      if (!node.hooks()) return true;
      for (const auto& hook : node.hooks()->before.snapshot()) {
        if (const auto* mark = dynamic_cast<const OutputMark*>(hook.get())) {
          marked.insert(mark->reducer.lock().get());
        }
      }
      return true;
    });
  }

  bool includes(const Reducer& reducer) const {
    return reducer.has_any_of(leaves) || (marked.contains(&reducer) && !reducer.is_frozen());
  }

  Leaves leaves;
  std::unordered_set<const Reducer*> marked;
};

// The reducers of one pass take turns, so that all ranks call their collectives in one order
// however their graphs differ.
class Round final : public autograd::PassWatcher {
 public:
  ~Round() override {
    for (const auto& reducer : reducers_) reducer->end();
  }

  void before(const BackwardPass& pass) override {
    if (pass.goal != BackwardPass::Goal::kAccumulate) return;
    Reducers candidates = Roster::get().living();
    std::erase_if(candidates, [&](const std::shared_ptr<Reducer>& reducer) {
      return reducer->pauses > 0 || std::ranges::count(reducers_, reducer) > 0;
    });
    if (candidates.empty()) return;

    const Reach reach(pass);
    for (std::shared_ptr<Reducer>& reducer : candidates) {
      if (!reach.includes(*reducer)) continue;
      TORCH_CHECK(!pass.create_graph,
                  "DistributedDataParallel: a mean over ranks has no history, so backward cannot "
                  "create_graph; use torch::autograd::grad, or no_sync");
      reducer->begin(reach.leaves, [this] { send_ready(); });
      reducers_.push_back(std::move(reducer));
    }
  }

  void finish() override {
    if (!conclude(/*has_failed=*/false)) {
      throw c10::DistError(
          "DistributedDataParallel: backward has failed on another rank, so the gradients have not "
          "been averaged; zero them before going on");
    }
  }

  // Seeing the round through tells the other ranks, and keeps all of them in step.
  void abandon() noexcept override {
    try {
      conclude(/*has_failed=*/true);
    } catch (const std::exception&) {
      // The error that ended the pass says more. If the group has failed, its next use says so.
    }
  }

 private:
  void send_ready() {
    for (const auto& reducer : reducers_) {
      if (!reducer->send_ready()) return;
    }
  }

  bool conclude(bool has_failed) {
    for (const auto& reducer : reducers_) reducer->send_rest();
    bool is_averaged = true;
    for (const auto& reducer : reducers_) is_averaged &= reducer->finish(has_failed);
    return is_averaged;
  }

  Reducers reducers_;
};

}  // namespace

void enlist(const std::shared_ptr<Reducer>& reducer) {
  Roster& roster = Roster::get();
  const std::lock_guard lock(roster.mutex);
  roster.reducers.push_back(reducer);
  autograd::watch_passes(
      []() -> std::unique_ptr<autograd::PassWatcher> { return std::make_unique<Round>(); });
}

void mark_output(Tensor& output, const std::shared_ptr<Reducer>& reducer) {
  if (!GradMode::is_enabled() || !output.defined() || !output.requires_grad()) return;
  // A mark on a leaf would outlast this step.
  if (output.is_leaf()) output = output.clone();
  if (const auto& node = output.grad_fn())
    node->add_pre_hook(std::make_unique<OutputMark>(reducer));
}

}  // namespace torch::distributed::detail
