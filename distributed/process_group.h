#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "taper/distributed/types.h"
#include "taper/distributed/work.h"

namespace c10d {
namespace detail {
struct Transfer;
}  // namespace detail

/// Processes that exchange tensors. Every operation returns at once, with a `Work` to wait for.
///
/// All ranks must call the same collectives in the same order, with the same sizes and dtypes. If
/// they do not, or one is too late, the operation throws and the group is of no further use.
///
/// As in LibTorch, a list holds one tensor, and a list of lists holds one list with a tensor for
/// each rank.
class ProcessGroup : public c10::intrusive_ptr_target {
 public:
  using Work = c10d::Work;
  using Tensors = std::vector<at::Tensor>;

  /// What this rank has started so far. An operation counts the larger of its input and output.
  struct Traffic {
    int64_t operations;
    int64_t bytes;
  };

  int getRank() const { return rank_; }
  int getSize() const { return size_; }
  /// "mpi" or "nccl".
  virtual std::string getBackendName() const = 0;
  /// Where this rank computes. A group takes tensors on that device and on the CPU.
  at::Device device() const { return device_; }
  Traffic traffic() const { return {operations_, bytes_}; }

  /// Sets how long later operations wait for other ranks.
  void setTimeout(std::chrono::milliseconds timeout);
  /// Ends every process of the job.
  [[noreturn]] void abort();

  /// Copies the root's tensor to the others'.
  Handle<Work> broadcast(const Tensors& tensors, const BroadcastOptions& options = {});
  /// Replaces each rank's tensor by the reduction of all.
  Handle<Work> allreduce(const Tensors& tensors, const AllreduceOptions& options = {});
  /// Replaces only the root's.
  Handle<Work> reduce(const Tensors& tensors, const ReduceOptions& options = {});

  /// Copies the input of rank `i` to output `i` of each rank.
  Handle<Work> allgather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                         const AllgatherOptions& options = {});
  /// The same, into consecutive parts of one tensor.
  Handle<Work> all_gather_single(const at::Tensor& output, const at::Tensor& input,
                                 const AllgatherOptions& options = {});
  /// Copies the input of rank `i` to the root's output `i`. The others pass no outputs.
  Handle<Work> gather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                      const GatherOptions& options = {});
  /// Copies the root's input `i` to the output of rank `i`. The others pass no inputs.
  Handle<Work> scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                       const ScatterOptions& options = {});

  /// Gives rank `i` the reduction of every rank's input `i`.
  Handle<Work> reduce_scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                              const ReduceScatterOptions& options = {});
  /// The same, from consecutive parts of one tensor.
  Handle<Work> reduce_scatter_single(const at::Tensor& output, const at::Tensor& input,
                                     const ReduceScatterOptions& options = {});

  /// Ends when every rank has called it, and this rank's earlier collectives have ended.
  Handle<Work> barrier(const BarrierOptions& options = {});

  /// Messages with one tag arrive in the order of their sending.
  Handle<Work> send(const Tensors& tensors, int destination, int tag);
  Handle<Work> recv(const Tensors& tensors, int source, int tag);
  Handle<Work> recvAnysource(const Tensors& tensors, int tag);

  /// Earlier names.
  Handle<Work> _allgather_base(const at::Tensor& output, const at::Tensor& input,
                               const AllgatherOptions& options = {}) {
    return all_gather_single(output, input, options);
  }
  Handle<Work> _reduce_scatter_base(const at::Tensor& output, const at::Tensor& input,
                                    const ReduceScatterOptions& options = {}) {
    return reduce_scatter_single(output, input, options);
  }

 protected:
  ProcessGroup(int rank, int size, at::Device device, std::chrono::milliseconds timeout);

 private:
  class Call;

  /// Hands a checked operation to the engine.
  virtual c10::intrusive_ptr<Work> start(detail::Transfer transfer) = 0;

  int rank_;
  int size_;
  at::Device device_;
  std::atomic<std::chrono::milliseconds> timeout_;
  std::atomic<int64_t> operations_{0};
  std::atomic<int64_t> bytes_{0};
};

/// LibTorch tells a group from its engine, which here are one.
using Backend = ProcessGroup;

}  // namespace c10d
