// Stands in for NCCL. Its work waits in the emulator's streams like any other, and then meets the
// other processes' through MPI, which the program must have started. A communicator spans the job.
//
// TAPER_NCCL_FAULT plants a fault in the allreduces of rank 1: they "stall", or report an "error".
#include <mpi.h>
#include <nccl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "taper/aten/core/half.h"
#include "taper/tests/emulator/emulator.h"

struct ncclComm {
  MPI_Comm world;
  int rank, size, device;
  ncclResult_t state = ncclSuccess;
};

namespace {

using Bytes = std::vector<char>;

constexpr std::string_view kId = "emulated";

// A message is started, and only then waited for, so that those of a group can meet.
struct Message {
  void* data;
  size_t bytes;
  int peer;
  bool is_sent;
};

struct Group {
  int depth = 0;
  std::vector<Message> messages;
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
};
thread_local Group group;

template <class Body>
auto visit(ncclDataType_t type, Body body) {
  switch (type) {
    case ncclUint8:
      return body(uint8_t());
    case ncclInt32:
      return body(int32_t());
    case ncclInt64:
      return body(int64_t());
    case ncclFloat16:
      return body(c10::Half());
    case ncclBfloat16:
      return body(c10::BFloat16());
    case ncclFloat32:
      return body(float());
    case ncclFloat64:
      return body(double());
    default:
      std::abort();
  }
}

size_t bytes_of(size_t count, ncclDataType_t type) {
  return count * visit(type, [](auto element) { return sizeof(element); });
}

// Returns each rank's bytes in turn. MPI is given no device memory.
Bytes gather(ncclComm_t comm, const void* data, size_t bytes) {
  Bytes all(bytes * comm->size);
  if (data) std::memcpy(all.data() + bytes * comm->rank, data, bytes);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all.data(), static_cast<int>(bytes), MPI_BYTE,
                comm->world);
  return all;
}

// Each step rounds to the elements' own type, as on a GPU.
Bytes reduce(ncclComm_t comm, const void* data, size_t count, ncclDataType_t type, ncclRedOp_t op) {
  Bytes all = gather(comm, data, bytes_of(count, type));
  visit(type, [&]<class T>(T) {
    T* const values = reinterpret_cast<T*>(all.data());
    for (size_t i = 0; i < count * comm->size; ++i) {
      const T b = op == ncclAvg ? static_cast<T>(values[i] / comm->size) : values[i];
      T& a = values[i % count];
      a = i < count        ? b
          : op == ncclProd ? static_cast<T>(a * b)
          : op == ncclMin  ? std::min(a, b)
          : op == ncclMax  ? std::max(a, b)
                           : static_cast<T>(a + b);
    }
  });
  return all;
}

struct Range {
  const void* data;
  size_t bytes;
};

ncclResult_t launch(ncclComm_t comm, cudaStream_t stream, std::vector<Range> ranges, int peer,
                    std::function<void()> work) {
  if (peer < 0 || peer >= comm->size) return ncclInvalidArgument;
  if (emulator::current_device() != comm->device) return ncclInvalidUsage;
  emulator::enqueue(stream, [ranges = std::move(ranges), work = std::move(work)] {
    const auto is_valid = [](const Range& range) {
      return range.bytes == 0 || emulator::check_device_range(range.data, range.bytes, "NCCL");
    };
    if (std::ranges::all_of(ranges, is_valid)) work();
  });
  return ncclSuccess;
}

void exchange(ncclComm_t comm, const std::vector<Message>& messages) {
  std::vector<Bytes> copies;
  std::vector<MPI_Request> requests;
  for (const auto& [data, bytes, peer, is_sent] : messages) {
    char* const copy = copies.emplace_back(bytes).data();
    const auto count = static_cast<int>(bytes);
    if (is_sent) std::memcpy(copy, data, bytes);
    is_sent ? MPI_Isend(copy, count, MPI_BYTE, peer, 0, comm->world, &requests.emplace_back())
            : MPI_Irecv(copy, count, MPI_BYTE, peer, 0, comm->world, &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (size_t i = 0; i < messages.size(); ++i) {
    if (!messages[i].is_sent) std::memcpy(messages[i].data, copies[i].data(), messages[i].bytes);
  }
}

ncclResult_t add_message(Message message, ncclComm_t comm, cudaStream_t stream) {
  // A message to oneself can meet its other half only within a group.
  if (message.peer == comm->rank && group.depth == 0) return ncclInvalidUsage;
  if (message.peer < 0 || message.peer >= comm->size) return ncclInvalidArgument;
  ncclGroupStart();
  group.messages.push_back(message);
  group.comm = comm;
  group.stream = stream;
  return ncclGroupEnd();
}

bool has_fault(ncclComm_t comm, std::string_view name) {
  const char* const fault = std::getenv("TAPER_NCCL_FAULT");
  return fault && fault == name && comm->rank == 1;
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "a remote error" : "invalid usage";
}

const char* ncclGetLastError(ncclComm_t /*comm*/) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  kId.copy(id->internal, kId.size());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  const int device = emulator::current_device();
  if (id.internal != kId || device < 0) return ncclInvalidArgument;
  *comm = new ncclComm{MPI_COMM_NULL, rank, size, device};
  MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &(*comm)->world);
  // No two ranks may share a GPU.
  std::vector<int> devices(size);
  MPI_Allgather(&device, 1, MPI_INT, devices.data(), 1, MPI_INT, (*comm)->world);
  return std::ranges::count(devices, device) == 1 ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  *state = comm->state;
  return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = bytes_of(count, type);
  const bool is_root = comm->rank == root;
  return launch(comm, stream, {{in, is_root ? bytes : 0}, {out, bytes}}, root, [=] {
    std::memcpy(out, gather(comm, is_root ? in : nullptr, bytes).data() + root * bytes, bytes);
  });
}

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = bytes_of(count, type);
  const bool is_lost = has_fault(comm, "error") || has_fault(comm, "stall");
  if (has_fault(comm, "error")) comm->state = ncclRemoteError;
  return launch(comm, stream, {{in, bytes}, {out, bytes}}, 0, [=] {
    if (is_lost) std::this_thread::sleep_for(std::chrono::hours(1));
    std::memcpy(out, reduce(comm, in, count, type, op).data(), bytes);
  });
}

ncclResult_t ncclReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = bytes_of(count, type), written = comm->rank == root ? bytes : 0;
  return launch(comm, stream, {{in, bytes}, {out, written}}, root, [=] {
    std::copy_n(reduce(comm, in, count, type, op).data(), written, static_cast<char*>(out));
  });
}

ncclResult_t ncclAllGather(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = bytes_of(count, type);
  return launch(comm, stream, {{in, bytes}, {out, bytes * comm->size}}, 0,
                [=] { std::memcpy(out, gather(comm, in, bytes).data(), bytes * comm->size); });
}

ncclResult_t ncclReduceScatter(const void* in, void* out, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = bytes_of(count, type);
  return launch(comm, stream, {{in, bytes * comm->size}, {out, bytes}}, 0, [=] {
    const Bytes whole = reduce(comm, in, count * comm->size, type, op);
    std::memcpy(out, whole.data() + bytes * comm->rank, bytes);
  });
}

ncclResult_t ncclSend(const void* data, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return add_message({const_cast<void*>(data), bytes_of(count, type), peer, true}, comm, stream);
}

ncclResult_t ncclRecv(void* data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return add_message({data, bytes_of(count, type), peer, false}, comm, stream);
}

ncclResult_t ncclGroupStart() {
  ++group.depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (--group.depth > 0 || group.messages.empty()) return ncclSuccess;
  const Group whole = std::exchange(group, {});
  std::vector<Range> ranges;
  for (const Message& message : whole.messages) ranges.push_back({message.data, message.bytes});
  return launch(whole.comm, whole.stream, ranges, 0,
                [whole] { exchange(whole.comm, whole.messages); });
}
