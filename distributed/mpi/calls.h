#pragma once

#include <mpi.h>

#include <string>

#include "taper/distributed/engine/transfer.h"

namespace c10d::detail::mpi {

/// Throws a `DistBackendError` about `what` unless `code` is that of success.
void check(int code, const std::string& what);

/// The datatype in which the elements of `run` are moved without being read.
MPI_Datatype moved_as(const at::Tensor& run);

/// Starts MPI's nonblocking form of a transfer other than a barrier.
MPI_Request post(const Transfer& transfer, MPI_Comm comm);

}  // namespace c10d::detail::mpi
