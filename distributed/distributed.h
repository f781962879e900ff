// Training on several processes. It is in libtaper_distributed.so, which links MPI.
#pragma once

#include "taper/distributed/data_parallel.h"
#include "taper/distributed/init.h"
#include "taper/distributed/process_group_mpi.h"
#include "taper/distributed/process_group_nccl.h"
