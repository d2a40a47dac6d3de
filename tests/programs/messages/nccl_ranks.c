/* NCCL between two processes, each with a GPU of its own. */
#include "world.h"

#include <cuda_runtime.h>
#include <nccl.h>

static ncclComm_t comm;
static void *memory;

static void join(void)
{
    ncclUniqueId id;
    start();
    cudaSetDevice(rank);
    cudaMalloc(&memory, 256);
    ncclGetUniqueId(&id);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, WORLD);
    ncclCommInitRank(&comm, size, id, rank);
}

/* A buffer that NCCL ignores on a rank may be null there. */
static void agree(void)
{
    ncclReduce(memory, rank ? NULL : memory, 4, ncclInt, ncclSum, 0, comm, NULL);
    ncclBroadcast(rank ? NULL : memory, memory, 4, ncclInt, 0, comm, NULL);
    ncclGroupStart();
    ncclSend(memory, 2 + (size_t)rank, ncclInt, 1 - rank, comm, NULL);
    ncclRecv((int *)memory + 8, 3 - (size_t)rank, ncclInt, 1 - rank, comm, NULL);
    ncclGroupEnd();
    cudaDeviceSynchronize();
}

SCENARIO(nccl_ranks_differ)
{
    join();
    agree();
    ncclAllReduce(memory, memory, 4, rank ? ncclFloat : ncclInt, ncclSum, comm, NULL); /* DATATYPE */
    if (rank == 0) {
        ncclSend(memory, 4, ncclInt, 1, comm, NULL);
    } else {
        ncclRecv(memory, 8, ncclInt, 0, comm, NULL); /* RECEIVE */
    }
    ncclCommAbort(comm);
    return MPI_Finalize();
}
