#include "taper/distributed/mpi/calls.h"

namespace c10d::detail::mpi {
namespace {

MPI_Datatype reduced_as(const at::Tensor& run) {
  switch (run.scalar_type()) {
    case at::kInt:
      return MPI_INT32_T;
    case at::kLong:
      return MPI_INT64_T;
    case at::kFloat:
      return MPI_FLOAT;
    default:
      return MPI_DOUBLE;
  }
}

MPI_Op operation_for(ReduceOp::RedOpType reduction) {
  const MPI_Op operations[] = {MPI_SUM, MPI_OP_NULL, MPI_PROD, MPI_MIN,
                               MPI_MAX, MPI_BAND,    MPI_BOR,  MPI_BXOR};
  return operations[reduction];
}

int call(const Transfer& transfer, MPI_Comm comm, MPI_Request* request) {
  const at::Tensor &input = transfer.input, &output = transfer.output;
  void* const in = input.defined() ? input.data_ptr() : nullptr;
  void* const out = output.defined() ? output.data_ptr() : nullptr;
  const void* const in_or_same = input.is_same(output) ? MPI_IN_PLACE : in;
  const at::Tensor& share = transfer.share();
  const auto count = static_cast<int>(share.numel());
  const MPI_Datatype moved = moved_as(share), reduced = reduced_as(share);
  const MPI_Op op = operation_for(transfer.reduction);
  const int peer = transfer.peer, tag = transfer.tag;

  switch (transfer.type) {
    case OpType::BROADCAST:
      return MPI_Ibcast(share.data_ptr(), count, moved, peer, comm, request);
    case OpType::ALLREDUCE:
      return MPI_Iallreduce(in_or_same, out, count, reduced, op, comm, request);
    case OpType::REDUCE:
      return MPI_Ireduce(in_or_same, out, count, reduced, op, peer, comm, request);
    case OpType::ALLGATHER:
      return MPI_Iallgather(in, count, moved, out, count, moved, comm, request);
    case OpType::GATHER:
      return MPI_Igather(in, count, moved, out, count, moved, peer, comm, request);
    case OpType::SCATTER:
      return MPI_Iscatter(in, count, moved, out, count, moved, peer, comm, request);
    case OpType::REDUCE_SCATTER:
      return MPI_Ireduce_scatter_block(in, out, count, reduced, op, comm, request);
    case OpType::SEND:
      return MPI_Isend(in, count, moved, peer, tag, comm, request);
    case OpType::RECV:
      return MPI_Irecv(out, count, moved, peer, tag, comm, request);
    case OpType::RECVANYSOURCE:
      return MPI_Irecv(out, count, moved, MPI_ANY_SOURCE, tag, comm, request);
    case OpType::BARRIER:
      break;
  }
  return MPI_ERR_ARG;
}

}  // namespace

void check(int code, const std::string& what) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw c10::DistBackendError(c10::str(what, ": ", text));
}

MPI_Datatype moved_as(const at::Tensor& run) {
  const int64_t bytes = run.element_size();
  return bytes == 1   ? MPI_UINT8_T
         : bytes == 2 ? MPI_UINT16_T
         : bytes == 4 ? MPI_UINT32_T
                      : MPI_UINT64_T;
}

MPI_Request post(const Transfer& transfer, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(call(transfer, comm, &request), transfer.call);
  return request;
}

}  // namespace c10d::detail::mpi
