#include "taper/distributed/mpi/runtime.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "taper/distributed/engine/alarm.h"
#include "taper/distributed/mpi/calls.h"

namespace c10d::detail::mpi {
namespace {

using std::chrono::milliseconds;

constexpr auto kPollInterval = std::chrono::microseconds(100);
// A waiter spins for this long, which covers ranks that are in step, and then leaves its core free.
constexpr auto kSpinTime = milliseconds(5);

// From this many ranks, Open MPI has an allreduce whose traffic does not grow with their number. It
// uses that only when the input is not the output.
constexpr int kRanksForRing = 4;

void check_running(const std::string& what) {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  TORCH_CHECK(!is_finalized, what, ": MPI has been finalized");
}

void check_members(const std::vector<int>& ranks) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (const int rank : ranks) {
    TORCH_CHECK_VALUE(rank >= 0 && rank < size, "process group: there is no rank ", rank,
                      " in a job of ", size);
    TORCH_CHECK_VALUE(std::ranges::count(ranks, rank) == 1, "process group: rank ", rank,
                      " is listed twice");
  }
}

MPI_Comm communicator_of(const std::vector<int>& ranks) {
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &members);
  if (!ranks.empty()) {
    MPI_Group world = members;
    MPI_Group_incl(world, static_cast<int>(ranks.size()), ranks.data(), &members);
    MPI_Group_free(&world);
  }
  int rank = MPI_UNDEFINED;
  MPI_Group_rank(members, &rank);
  MPI_Comm comm = MPI_COMM_NULL;
  if (rank != MPI_UNDEFINED) {
    check(MPI_Comm_create_group(MPI_COMM_WORLD, members, /*tag=*/0, &comm), "process group");
  }
  MPI_Group_free(&members);
  return comm;
}

}  // namespace

// It is never destroyed, since a group may be a global.
Runtime& Runtime::get() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

Runtime& Runtime::start(milliseconds timeout) {
  check_timeout("process group", timeout);
  check_running("process group");
  static std::once_flag once;
  std::call_once(once, &Runtime::connect, &get(), timeout);
  return get();
}

void Runtime::connect(milliseconds timeout) {
  const Alarm alarm("the start of MPI", timeout);
  int is_started = 0, threading = MPI_THREAD_SINGLE;
  MPI_Initialized(&is_started);
  if (!is_started) {
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading), "MPI_Init_thread");
    static pid_t starter = getpid();
    on_exit(at_exit, &starter);
  }
  survey_machine();

  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, whoever calls it.
  const auto on_finalize = [](MPI_Comm, int, void*, void*) {
    get().close();
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);

  // If the program has started MPI without threads, operations advance only within our calls.
  MPI_Query_thread(&threading);
  if (threading == MPI_THREAD_MULTIPLE) poller_ = std::thread(&Runtime::poll, this);
}

void Runtime::survey_machine() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int ranks = 1;
  MPI_Comm_size(machine, &ranks);
  MPI_Comm_rank(machine, &local_rank_);
  cpu_set_t cores = {};
  sched_getaffinity(0, sizeof(cores), &cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof(cores), MPI_BYTE, MPI_BOR, machine);
  cores_per_rank_ = CPU_COUNT(&cores) / ranks;
  MPI_Comm_free(&machine);
}

// Finalizing waits for the other ranks. One that has failed skips it, and so ends the job at once.
void Runtime::at_exit(int status, void* starter) {
  if (getpid() != *static_cast<pid_t*>(starter)) return;  // A forked child is no rank.
  if (status != EXIT_SUCCESS) return get().stop_polling();
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (!is_finalized) MPI_Finalize();
}

void Runtime::close() {
  stop_polling();
  for (Channel& channel : channels_) channel.leave();
  advance_until([&] {
    const std::lock_guard lock(mutex_);
    const auto wedged = std::ranges::find_if(channels_, &Channel::is_wedged);
    if (wedged != channels_.end()) end_job(wedged->failure());
    return channels_.empty();
  });
}

Channel* Runtime::open(const std::vector<int>& ranks, milliseconds timeout) {
  check_members(ranks);
  const Alarm alarm("the creation of a process group", timeout);
  const MPI_Comm comm = communicator_of(ranks);
  if (comm == MPI_COMM_NULL) return nullptr;
  const std::lock_guard lock(mutex_);
  return &channels_.emplace_back(comm);
}

c10::intrusive_ptr<Work> Runtime::submit(Channel* channel, Transfer transfer) {
  check_running(transfer.call);
  TORCH_CHECK_VALUE(!transfer.share().defined() || transfer.share().numel() <= INT_MAX,
                    transfer.call, ": MPI takes fewer than 2^31 numbers at once; split the tensor");
  if (transfer.type == OpType::ALLREDUCE && channel->size() >= kRanksForRing) {
    transfer.input = transfer.input.clone();
  }
  const std::lock_guard lock(mutex_);
  c10::intrusive_ptr<Work> work = channel->submit(std::move(transfer));
  advance_locked();
  has_work_.notify_one();
  return work;
}

void Runtime::leave(Channel* channel) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return;
  channel->leave();
  advance_locked();
  has_work_.notify_one();
}

void Runtime::advance() {
  const std::lock_guard lock(mutex_);
  advance_locked();
}

void Runtime::advance_until(c10::function_ref<bool()> is_done) {
  const Clock::time_point end_of_spin = Clock::now() + kSpinTime;
  for (; !is_done(); advance()) {
    Clock::now() < end_of_spin ? std::this_thread::yield()
                               : std::this_thread::sleep_for(kPollInterval);
  }
}

void Runtime::advance_locked() {
  for (Channel& channel : channels_) channel.advance();
  channels_.remove_if([](const Channel& channel) {
    return channel.has_left() && channel.is_idle() && !channel.is_wedged();
  });
}

bool Runtime::is_idle() const { return std::ranges::all_of(channels_, &Channel::is_idle); }

void Runtime::poll() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [&] { return is_stopped_ || !is_idle(); });
    if (has_work_.wait_for(lock, kPollInterval, [&] { return is_stopped_; })) return;
    advance_locked();
  }
}

void Runtime::stop_polling() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    has_work_.notify_one();
  }
  if (poller_.joinable()) poller_.join();
}

}  // namespace c10d::detail::mpi
