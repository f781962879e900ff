#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/distributed/mpi/channel.h"

namespace c10d::detail::mpi {

/// MPI in this process, from its start to its end.
///
/// MPI moves data only within its calls. So a thread polls it while anything is under way, and a
/// caller who waits polls it too, which spares the time that a hand-over would take.
class Runtime {
 public:
  /// Starts MPI unless the program has. That waits for all ranks, for at most `timeout`.
  static Runtime& start(std::chrono::milliseconds timeout);
  /// The one that has been started.
  static Runtime& get();

  /// This process's place among those of the job on its machine.
  int local_rank() const { return local_rank_; }
  /// How many cores there are for each of those, rounded down.
  int cores_per_rank() const { return cores_per_rank_; }

  /// Connects the job's `ranks`, or all if there are none. Returns null on any other rank. The
  /// channel lasts until it has been left.
  Channel* open(const std::vector<int>& ranks, std::chrono::milliseconds timeout);
  c10::intrusive_ptr<Work> submit(Channel* channel, Transfer transfer);
  void leave(Channel* channel);

  void advance();
  void advance_until(c10::function_ref<bool()> is_done);

 private:
  Runtime() = default;

  void connect(std::chrono::milliseconds timeout);
  void survey_machine();
  void advance_locked();
  bool is_idle() const;
  void poll();
  void stop_polling();
  void close();
  static void at_exit(int status, void* starter);

  int local_rank_ = 0;
  int cores_per_rank_ = 1;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::list<Channel> channels_;
  std::thread poller_;
  bool is_stopped_ = false;
};

}  // namespace c10d::detail::mpi
