// A program that starts and ends MPI itself, without threads, while a group is still alive.
#include <mpi.h>

#include <iostream>
#include <torch/csrc/distributed/c10d/ProcessGroupMPI.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::shared_ptr<c10d::ProcessGroupMPI> group =
      c10d::ProcessGroupMPI::createProcessGroupMPI();
  const at::Tensor sum = at::ones({1});
  group->allreduce({sum});
  MPI_Finalize();
  try {
    group->barrier();
  } catch (const c10::Error& error) {
    std::cout << c10::str("sum ", sum.item<float>(), ", then ", error.what(), "\n");
  }
}
