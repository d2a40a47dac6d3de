#include "gpus.h"

#include <p2psim.h>

P2PSIM_KERNEL(relax, sizeof(int *))
{
}

static cudaEvent_t event_after(cudaStream_t earlier)
{
    cudaEvent_t event = NULL;
    cudaEventCreate(&event);
    cudaEventRecord(event, earlier);
    return event;
}

SCENARIO(event_chain)
{
    ncclComm_t comm = start_with_nccl();
    if (rank == 1) {
        RECEIVE(0, 0); /* AT 1 */
    }
    cudaStream_t second = new_stream();
    cudaStream_t third = new_stream();
    REDUCE(comm, stream);
    cudaStreamWaitEvent(second, event_after(stream), 0);
    P2PSIM_LAUNCH(relax, 1, 1, second, &on_gpu);
    cudaStreamWaitEvent(third, event_after(second), 0);
    cudaEventSynchronize(event_after(third)); /* AT 0 */
    return MPI_Finalize();
}

/* P2PSIM_BLOCK holds up the wait. The reduction, which does lack rank 0, is on another stream. */
SCENARIO(kernel_never_ends)
{
    ncclComm_t comm = start_with_nccl();
    if (rank == 1) {
        cudaStream_t apart = new_stream();
        REDUCE(comm, stream);
        P2PSIM_LAUNCH(relax, 1, 1, apart, &on_gpu); /* ENDLESS */
        cudaEventSynchronize(event_after(apart));   /* AT 1 */
    }
    MPI_Barrier(WORLD); /* AT 0 */
    return MPI_Finalize();
}
