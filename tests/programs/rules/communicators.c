/* Failures of NCCL that show only in a later call. */
#include "../scenario.h"

#include <cuda_runtime.h>
#include <nccl.h>

/* Starts two ranks without blocking, the first on device 0, and polls until they are settled. */
static int connect_to(int device)
{
    ncclUniqueId id;
    ncclComm_t comms[2];
    ncclResult_t state = ncclSuccess;
    ncclGetUniqueId(&id);
    for (int rank = 0; rank < 2; rank++) {
        ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
        config.blocking = 0;
        cudaSetDevice(rank * device);
        ncclCommInitRankConfig(&comms[rank], 2, id, rank, &config);
    }
    for (int rank = 0; rank < 2; rank++) {
        do {
            ncclCommGetAsyncError(comms[rank], &state); /* POLL */
        } while (state == ncclInProgress);
    }
    ncclCommAbort(comms[0]);
    ncclCommAbort(comms[1]);
    return state != ncclSuccess;
}

SCENARIO(connect_on_one_gpu)
{
    return connect_to(0);
}

SCENARIO(connect_on_two_gpus)
{
    return connect_to(1);
}

SCENARIO(reduce_host_memory)
{
    int host = 0;
    void *memory = NULL;
    ncclComm_t comm = NULL;
    ncclCommInitAll(&comm, 1, NULL);
    cudaMalloc(&memory, sizeof host);
    ncclBroadcast(memory, memory, 1, ncclInt, 0, comm, NULL);
    cudaStreamSynchronize(NULL);
    ncclAllReduce(&host, &host, 1, ncclInt, ncclSum, comm, NULL);
    return cudaDeviceSynchronize() != cudaSuccess;
}
