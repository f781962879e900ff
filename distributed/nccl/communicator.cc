#include <nccl.h>

#include <array>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/core/stream.h"
#include "taper/aten/cuda/api/stream.h"
#include "taper/aten/cuda/runtime/library.h"
#include "taper/aten/cuda/runtime/op_scope.h"
#include "taper/aten/ops/functions.h"
#include "taper/distributed/engine/alarm.h"
#include "taper/distributed/nccl/gpu_link.h"

namespace c10d::detail {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kWatchInterval(10);

#define TAPER_NCCL_FUNCTIONS(X) \
  X(ncclAllGather)              \
  X(ncclAllReduce)              \
  X(ncclBroadcast)              \
  X(ncclCommGetAsyncError)      \
  X(ncclCommInitRank)           \
  X(ncclGetErrorString)         \
  X(ncclGetLastError)           \
  X(ncclGetUniqueId)            \
  X(ncclGroupEnd)               \
  X(ncclGroupStart)             \
  X(ncclRecv)                   \
  X(ncclReduce)                 \
  X(ncclReduceScatter)          \
  X(ncclSend)

struct Api {
  explicit Api(const at::cuda::Library& library) { TAPER_NCCL_FUNCTIONS(TAPER_BIND_FUNCTION) }
  TAPER_NCCL_FUNCTIONS(TAPER_DECLARE_FUNCTION)
};

const Api& api() {
  static const Api functions(at::cuda::Library("NCCL", "libnccl.so.2"));
  return functions;
}

void check(ncclResult_t result, const std::string& what) {
  if (result == ncclSuccess) return;
  throw c10::DistBackendError(c10::str(what, ": NCCL reports ", api().ncclGetErrorString(result),
                                       ". ", api().ncclGetLastError(nullptr)));
}

ncclDataType_t reduced_as(const at::Tensor& run) {
  switch (run.scalar_type()) {
    case at::kInt:
      return ncclInt32;
    case at::kLong:
      return ncclInt64;
    case at::kHalf:
      return ncclFloat16;
    case at::kBFloat16:
      return ncclBfloat16;
    case at::kFloat:
      return ncclFloat32;
    default:
      return ncclFloat64;
  }
}

class GpuWork final : public Work {
 public:
  // Follows what `stream` holds now.
  GpuWork(const Transfer& transfer, c10::Stream stream)
      : Work(transfer.type, transfer.results), call_(transfer.call) {
    done_.record(stream);
  }

  bool wait(milliseconds timeout) override {
    done_.block(c10::current_stream(done_.device()));
    const Clock::time_point limit = deadline_after(timeout);
    while (timeout.count() > 0 && !isCompleted()) {
      if (Clock::now() > limit) {
        throw c10::DistBackendError(timeout_message("the wait for " + call_, timeout));
      }
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return true;
  }

  bool isCompleted() override { return done_.query(); }

 private:
  std::string call_;
  c10::Event done_{at::kCUDA};
};

class Communicator final : public GpuLink {
 public:
  Communicator(ProcessGroup& hosts, at::Device device, milliseconds timeout)
      : rank_(hosts.getRank()),
        size_(hosts.getSize()),
        stream_(c10::cuda::getStreamFromPool(/*high_priority=*/true, device.index())) {
    const at::Tensor id = at::zeros({sizeof(ncclUniqueId)}, at::kByte);
    auto* const unique_id = static_cast<ncclUniqueId*>(id.data_ptr());
    if (rank_ == 0) check(api().ncclGetUniqueId(unique_id), "ProcessGroupNCCL");
    hosts.broadcast({id}, {.label = "the start of NCCL"})->wait();

    const Alarm alarm("the start of NCCL", timeout);
    const at::cuda::OpScope scope("ProcessGroupNCCL", device);
    check(api().ncclCommInitRank(&comm_, size_, *unique_id, rank_), "ProcessGroupNCCL");
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  }

  c10::intrusive_ptr<Work> start(Transfer transfer) override {
    // The first call that needs a connection waits for the other end.
    auto alarm =
        std::make_unique<Alarm>(c10::str("rank ", rank_, "'s ", transfer.call), transfer.timeout);
    const std::lock_guard lock(mutex_);
    stream_.wait_stream(c10::current_stream(stream_.device()));
    for (const at::Tensor& tensor : transfer.results) tensor.record_stream(stream_);
    for (const at::Tensor& run : {transfer.input, transfer.output}) {
      if (run.defined()) run.record_stream(stream_);
    }

    const c10::StreamGuard on_own_stream(stream_);
    const at::cuda::OpScope scope("NCCL", stream_.device());
    check(call(transfer), transfer.call);
    if (transfer.finish) transfer.finish();
    auto work = c10::make_intrusive<GpuWork>(transfer, stream_);
    pending_.push_back({work, std::move(alarm)});
    has_pending_.notify_one();
    return work;
  }

  void synchronize() override { stream_.synchronize(); }

 private:
  struct Pending {
    c10::intrusive_ptr<Work> work;
    std::unique_ptr<Alarm> alarm;
  };

  ncclResult_t call(const Transfer& transfer) const {
    const auto address = [](const at::Tensor& run) {
      return run.defined() ? static_cast<char*>(run.data_ptr()) : nullptr;
    };
    char *const in = address(transfer.input), *const out = address(transfer.output);
    const at::Tensor& share = transfer.share();
    const size_t count = share.numel(), bytes = share.nbytes();
    const ncclDataType_t type = reduced_as(share);
    const ncclRedOp_t op =
        std::array{ncclSum, ncclAvg, ncclProd, ncclMin, ncclMax}[transfer.reduction];
    const int peer = transfer.peer;
    const auto send = [&](const char* data, int to) {
      return api().ncclSend(data, bytes, ncclUint8, to, comm_, stream_);
    };
    const auto receive = [&](char* data, int from) {
      return api().ncclRecv(data, bytes, ncclUint8, from, comm_, stream_);
    };
    if (count == 0) return ncclSuccess;

    switch (transfer.type) {
      case OpType::BROADCAST:
        return api().ncclBroadcast(address(share), address(share), bytes, ncclUint8, peer, comm_,
                                   stream_);
      case OpType::ALLREDUCE:
        return api().ncclAllReduce(in, out, count, type, op, comm_, stream_);
      case OpType::REDUCE:
        return api().ncclReduce(in, in, count, type, op, peer, comm_, stream_);
      case OpType::ALLGATHER:
        return api().ncclAllGather(in, out, bytes, ncclUint8, comm_, stream_);
      case OpType::REDUCE_SCATTER:
        return api().ncclReduceScatter(in, out, count, type, op, comm_, stream_);
      case OpType::GATHER:
        return with_root(
            peer, [&] { return send(in, peer); },
            [&](int rank) { return receive(out + rank * bytes, rank); });
      case OpType::SCATTER:
        return with_root(
            peer, [&] { return receive(out, peer); },
            [&](int rank) { return send(in + rank * bytes, rank); });
      case OpType::SEND:
        return send(in, peer);
      case OpType::RECV:
        return receive(out, peer);
      default:
        return ncclInvalidUsage;
    }
  }

  // Runs one message between each rank and the root, all at once.
  ncclResult_t with_root(int root, c10::function_ref<ncclResult_t()> own_end,
                         c10::function_ref<ncclResult_t(int)> roots_end) const {
    api().ncclGroupStart();
    ncclResult_t result = own_end();
    for (int rank = 0; rank_ == root && rank < size_ && result == ncclSuccess; ++rank) {
      result = roots_end(rank);
    }
    const ncclResult_t launched = api().ncclGroupEnd();
    return result == ncclSuccess ? launched : result;
  }

  // Disarms the alarms of finished work. After a failure, the kernels queued behind it would
  // compute with garbage, and the host may be waiting for them, so there is no way on.
  void watch(const std::stop_token& stop) try {
    std::unique_lock lock(mutex_);
    // This returns false only when there is nothing left to see through.
    while (has_pending_.wait(lock, stop, [&] { return !pending_.empty(); })) {
      lock.unlock();
      std::this_thread::sleep_for(kWatchInterval);
      lock.lock();
      ncclResult_t state = ncclSuccess;
      check(api().ncclCommGetAsyncError(comm_, &state), "ncclCommGetAsyncError");
      check(state, c10::str("rank ", rank_));
      pending_.remove_if([](const Pending& pending) { return pending.work->isCompleted(); });
    }
  } catch (const std::exception& error) {
    end_job(error.what());
  }

  int rank_;
  int size_;
  c10::cuda::CUDAStream stream_;
  // It lasts as long as the process. Destroying it can wait for the other ranks, which may have
  // hours of work left, or be waiting for the one whose exception is destroying the group.
  ncclComm_t comm_ = nullptr;
  // NCCL lets one thread at a time use a communicator.
  std::mutex mutex_;
  std::condition_variable_any has_pending_;
  std::list<Pending> pending_;
  // Its destructor waits for what is pending.
  std::jthread watcher_;
};

}  // namespace

std::unique_ptr<GpuLink> connect_gpus(ProcessGroup& hosts, at::Device device,
                                      milliseconds timeout) {
  return std::make_unique<Communicator>(hosts, device, timeout);
}

}  // namespace c10d::detail
