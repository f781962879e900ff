#include "taper/distributed/mpi/channel.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

#include "taper/distributed/engine/alarm.h"
#include "taper/distributed/mpi/calls.h"
#include "taper/distributed/mpi/runtime.h"

namespace c10d::detail::mpi {
namespace {

constexpr const char* kLeaving = "its exit from the group";
using Description = std::array<char, 256>;

}  // namespace

class Operation final : public Work {
 public:
  // A collective goes from agreeing to moving, or else to explaining. A message only moves.
  enum class Stage : uint8_t { kQueued, kAgreeing, kExplaining, kMoving, kEnded };

  explicit Operation(Transfer given)
      : Work(given.type, given.results), transfer(std::move(given)) {}

  bool wait(std::chrono::milliseconds timeout) override {
    const auto limit = timeout.count() > 0 ? deadline_after(timeout) : Clock::time_point::max();
    Runtime::get().advance_until([&] { return stage == Stage::kEnded || Clock::now() > limit; });
    if (stage != Stage::kEnded) {
      throw c10::DistBackendError(timeout_message("the wait for " + transfer.call, timeout));
    }
    if (error) std::rethrow_exception(error);
    return true;
  }

  bool isCompleted() override {
    if (stage != Stage::kEnded) Runtime::get().advance();
    return stage == Stage::kEnded;
  }

  std::exception_ptr exception() const override { return stage == Stage::kEnded ? error : nullptr; }

  int sourceRank() const override {
    return stage == Stage::kEnded && source >= 0 ? source : Work::sourceRank();
  }

  // Ends it, after which other threads may read its outcome.
  void end(std::exception_ptr failure) {
    error = std::move(failure);
    stage = Stage::kEnded;
  }

  void deliver(int code, const MPI_Status& status) {
    if (transfer.is_message() && transfer.output.defined()) {
      int count = 0;
      MPI_Get_count(&status, moved_as(transfer.output), &count);
      if (code == MPI_ERR_TRUNCATE || (code == MPI_SUCCESS && count != transfer.output.numel())) {
        return end(std::make_exception_ptr(c10::DistBackendError(c10::str(
            transfer.call, ": rank ", status.MPI_SOURCE, " has sent a tensor of another size"))));
      }
      source = status.MPI_SOURCE;
    }
    check(code, transfer.call);
    if (transfer.finish) std::exchange(transfer.finish, nullptr)();
    transfer.input = transfer.output = {};
    end(nullptr);
  }

  Transfer transfer;
  std::atomic<Stage> stage = Stage::kQueued;
  Clock::time_point deadline;
  MPI_Request request = MPI_REQUEST_NULL;
  // A hash and its complement. ANDed over the ranks, they stay complements only if all are equal.
  std::array<uint64_t, 2> votes = {};
  std::vector<Description> descriptions;
  std::exception_ptr error;
  int source = -1;
};

using Stage = Operation::Stage;

Channel::Channel(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
}

Channel::~Channel() { MPI_Comm_free(&comm_); }

c10::intrusive_ptr<Work> Channel::submit(Transfer transfer) {
  if (!failure_.empty()) {
    throw c10::DistBackendError(c10::str(transfer.call, ": the group has failed: ", failure_));
  }
  const auto operation = c10::make_intrusive<Operation>(std::move(transfer));
  if (operation->transfer.is_message()) {
    messages_.push_back(operation);
  } else {
    collectives_.push_back(operation);
  }
  return operation;
}

void Channel::leave() {
  if (std::exchange(has_left_, true) || !failure_.empty()) return;
  // The others may have hours of work left that needs no collective.
  submit({.type = OpType::BARRIER, .call = kLeaving, .timeout = std::chrono::milliseconds::max()});
}

void Channel::advance() {
  messages_.remove_if([&](const OperationPtr& message) { return has_ended(message); });
  while (!collectives_.empty() && has_ended(collectives_.front())) collectives_.pop_front();
}

bool Channel::has_ended(const OperationPtr& operation) {
  try {
    for (Stage before = Stage::kEnded; operation->stage != before;) {
      before = operation->stage;
      step(*operation);
    }
  } catch (const std::exception& error) {
    if (failure_.empty()) failure_ = error.what();
    // All ranks learn of a disagreement together. Any other error leaves some of them waiting.
    const bool is_shared = operation->stage == Stage::kExplaining;
    const bool is_own = operation->stage != Stage::kQueued && !is_shared;
    if (is_own || operation->request != MPI_REQUEST_NULL) abandoned_.push_back(operation);
    operation->end(std::current_exception());
  }
  return operation->stage == Stage::kEnded;
}

void Channel::step(Operation& operation) {
  const Transfer& transfer = operation.transfer;
  MPI_Request* const request = &operation.request;
  if (operation.stage == Stage::kEnded) return;

  if (operation.stage == Stage::kQueued) {
    if (!failure_.empty()) throw c10::DistBackendError(failure_);
    operation.deadline = deadline_after(transfer.timeout);
    operation.stage = transfer.is_message() ? Stage::kMoving : Stage::kAgreeing;
    if (transfer.is_message()) {
      *request = post(transfer, comm_);
      return;
    }
    const uint64_t hash = std::hash<std::string>()(transfer.call);
    operation.votes = {hash, ~hash};
    return check(MPI_Iallreduce(MPI_IN_PLACE, operation.votes.data(), 2, MPI_UINT64_T, MPI_BAND,
                                comm_, request),
                 transfer.call);
  }

  int is_done = 0;
  MPI_Status status = {};
  const int code = MPI_Test(request, &is_done, &status);
  if (code == MPI_SUCCESS && !is_done) {
    if (Clock::now() <= operation.deadline) return;
    throw c10::DistBackendError(
        timeout_message(c10::str("rank ", rank_, "'s ", transfer.call), transfer.timeout));
  }
  if (operation.stage == Stage::kMoving) return operation.deliver(code, status);
  check(code, transfer.call);
  if (operation.stage == Stage::kExplaining) throw c10::DistBackendError(disagreement(operation));

  if (operation.votes[0] != ~operation.votes[1]) {
    operation.stage = Stage::kExplaining;
    operation.descriptions.resize(size_);
    transfer.call.copy(operation.descriptions[rank_].data(), sizeof(Description) - 1);
    return check(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_CHAR, operation.descriptions.data(),
                                sizeof(Description), MPI_CHAR, comm_, request),
                 transfer.call);
  }
  operation.stage = Stage::kMoving;
  // A null request tests as done.
  if (transfer.share().defined() && transfer.share().numel() > 0) *request = post(transfer, comm_);
}

std::string Channel::disagreement(const Operation& operation) const {
  const std::vector<Description>& all = operation.descriptions;
  const auto differs = [&](const Description& each) { return each != all.front(); };
  // Descriptions that are cut short may look alike.
  const auto other = std::find_if(all.begin(), all.end() - 1, differs);
  return c10::str("the ranks are out of step: rank 0 is at ", all.front().data(), ", but rank ",
                  other - all.begin(), " is at ", other->data(),
                  "; all must call the same collectives in the same order, and so train on as many "
                  "batches");
}

}  // namespace c10d::detail::mpi
