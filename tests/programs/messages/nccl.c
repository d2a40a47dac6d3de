/* NCCL calls that disagree, and some that only seem to. One process holds both ranks. */
#include "../scenario.h"

#include <cuda_runtime.h>
#include <nccl.h>

static ncclComm_t comms[2];
static void *memory[2];

static void connect_ranks(void)
{
    ncclCommInitAll(comms, 2, NULL);
    for (int rank = 0; rank < 2; rank++) {
        cudaSetDevice(rank);
        cudaMalloc(&memory[rank], 256);
    }
}

static void reduce(int rank, ncclRedOp_t operation)
{
    ncclAllReduce(memory[rank], memory[rank], 4, ncclInt, operation, comms[rank], NULL); /* REDUCE */
}

static void pass(size_t sent, size_t expected)
{
    ncclGroupStart();
    ncclSend(memory[0], sent, ncclInt, 1, comms[0], NULL);
    ncclRecv(memory[1], expected, ncclInt, 0, comms[1], NULL); /* RECEIVE */
    ncclGroupEnd();
}

SCENARIO(nccl_differs)
{
    connect_ranks();
    ncclGroupStart();
    reduce(0, ncclSum);
    reduce(1, ncclMax);
    ncclGroupEnd();
    pass(4, 8);
    ncclCommAbort(comms[0]);
    return ncclCommAbort(comms[1]);
}

SCENARIO(nccl_hangs)
{
    connect_ranks();
    ncclGroupStart();
    reduce(0, ncclSum);
    ncclBcast(memory[1], 4, ncclInt, 0, comms[1], NULL); /* BROADCAST */
    ncclGroupEnd();
    return cudaDeviceSynchronize();
}

SCENARIO(nccl_agrees)
{
    connect_ranks();
    ncclGroupStart();
    reduce(0, ncclMax);
    ncclSend(memory[0], 1, ncclInt, 1, comms[0], NULL);
    ncclSend(memory[0], 1, ncclInt, 9, comms[0], NULL); /* NO_SUCH_PEER */
    ncclGroupEnd();
    ncclGroupStart();
    reduce(0, ncclSum);
    reduce(1, ncclSum);
    ncclBroadcast(memory[0], memory[0], 4, ncclInt, 0, comms[0], NULL);
    ncclBcast(memory[1], 16, ncclChar, 0, comms[1], NULL);
    ncclGroupEnd();
    pass(4, 4);
    return cudaDeviceSynchronize();
}
