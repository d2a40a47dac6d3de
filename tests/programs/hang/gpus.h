#ifndef P2PTRACE_TESTS_HANG_GPUS_H
#define P2PTRACE_TESTS_HANG_GPUS_H

#include "job.h"

#include <cuda_runtime.h>
#include <nccl.h>

#define REDUCE(comm, stream) ncclAllReduce(on_gpu, on_gpu, 1, ncclInt32, ncclSum, comm, stream)

extern int *on_gpu;
extern cudaStream_t stream;

cudaStream_t new_stream(void);

/* A communicator of all ranks, on which one reduction has finished. */
ncclComm_t start_with_nccl(void);

#endif
