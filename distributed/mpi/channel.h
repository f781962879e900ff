#pragma once

#include <mpi.h>

#include <deque>
#include <list>
#include <string>
#include <vector>

#include "taper/distributed/engine/transfer.h"

namespace c10d::detail::mpi {

class Operation;

/// A communicator and the operations on it. It never blocks, and is used under the runtime's lock.
///
/// MPI would combine whatever two ranks pass to their next collectives, or wait for ever. So
/// collectives run one at a time, and each begins by comparing a hash of its description.
class Channel {
 public:
  /// Takes over `comm`.
  explicit Channel(MPI_Comm comm);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }

  c10::intrusive_ptr<Work> submit(Transfer transfer);
  /// Queues a last collective, so that a rank that expects more of this one hears of it at once.
  void leave();
  /// Takes each operation as far as it can go now.
  void advance();

  bool is_idle() const { return collectives_.empty() && messages_.empty(); }
  bool has_left() const { return has_left_; }
  /// The first error that has put the ranks out of step, or an empty string.
  const std::string& failure() const { return failure_; }
  /// Whether MPI has requests that may never end, and so could not be finalized.
  bool is_wedged() const { return !abandoned_.empty(); }

 private:
  using OperationPtr = c10::intrusive_ptr<Operation>;

  bool has_ended(const OperationPtr& operation);
  void step(Operation& operation);
  std::string disagreement(const Operation& operation) const;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  std::deque<OperationPtr> collectives_;
  std::list<OperationPtr> messages_;
  // MPI may yet write to their buffers.
  std::vector<OperationPtr> abandoned_;
  std::string failure_;
  bool has_left_ = false;
};

}  // namespace c10d::detail::mpi
