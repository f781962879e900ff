#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "taper/autograd/node.h"
#include "taper/distributed/data_parallel.h"
#include "taper/distributed/ddp/bucket.h"

namespace torch::distributed::detail {

// Note [Averaging gradients]
// What is averaged is `grad()` as it stands when backward ends, and not what the pass has added. A
// mean of equal values is that value, so it does not matter how many passes have added to it, or
// which of them were averaged already.
//
// Every rank sends every bucket in the same order, whichever parameters its own pass has reached.
// A bucket holds copies, and leaves as soon as its gradients are expected to be final. At the end
// the ranks compare notes. A gradient that no rank has stays undefined, and one that its bucket
// did not catch, since it is sparse or has changed again, is sent by itself.

/// The leaves that a pass adds to.
using Leaves = std::unordered_set<const autograd::Node*>;

/// Keeps one module's gradients and buffers the same on all ranks.
class Reducer {
 public:
  /// Compares the ranks' modules, and gives them the state of rank 0.
  Reducer(std::shared_ptr<nn::Module> module, intrusive_ptr<c10d::ProcessGroup> group,
          const nn::parallel::DistributedDataParallelOptions& options);

  nn::Module& module() const { return *module_; }
  void broadcast_state();

  bool has_any_of(const Leaves& leaves) const;
  bool is_frozen() const;

  // The steps of one pass. Unless `begin` throws, `end` must follow.

  /// Has the engine call `on_progress` each time that one of the gradients is ready.
  void begin(const Leaves& leaves, const std::function<void()>& on_progress);
  /// Sends the next buckets if they are ready, and returns whether all have left.
  bool send_ready();
  void send_rest();
  /// Waits for the other ranks. If the pass has failed on none, averages and returns true.
  bool finish(bool has_failed);
  void end() noexcept;

  /// How many `NoSyncGuard`s there are.
  std::atomic<int> pauses = 0;

 private:
  struct Parameter {
    std::string name;
    Tensor tensor;
    bool has_been_sparse = false;

    // What the buckets were laid out for. It is empty while the parameter is frozen.
    std::optional<autograd::InputMetadata> planned = {};
    std::optional<size_t> bucket = {};
    size_t slot = 0;

    // In a pass: the hook that awaits its gradient, and which gradient has been sent.
    intrusive_ptr<autograd::Node> hooked = {};
    uintptr_t hook = 0;
    Tensor sent = {};
    int64_t sent_version = 0;
  };

  struct Batch {
    Bucket bucket;
    std::vector<Parameter*> members;
    int awaited = 0;
  };

  std::vector<Tensor> buffers() const;
  void check_ranks_alike() const;
  void check_same_parameters() const;
  void follow_module();
  void plan();
  void send_next();
  std::vector<int> own_notes(TensorList buffers, bool has_failed) const;
  void average(Parameter& parameter, int notes);
  void share_buffers(TensorList buffers, const int* notes);
  void remember_versions(TensorList buffers);

  std::shared_ptr<nn::Module> module_;
  intrusive_ptr<c10d::ProcessGroup> group_;
  nn::parallel::DistributedDataParallelOptions options_;
  std::string name_;
  std::vector<Parameter> parameters_;
  std::vector<int64_t> buffer_versions_;
  std::vector<Batch> batches_;
  bool needs_plan_ = true;
  size_t next_batch_ = 0;
  std::atomic_flag is_in_pass_;
};

}  // namespace torch::distributed::detail
