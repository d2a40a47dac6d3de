/* These run on a real GPU too. */
#include "gpus.h"

#include <pthread.h>

int *on_gpu;
cudaStream_t stream;

cudaStream_t new_stream(void)
{
    cudaStream_t made = NULL;
    cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
    return made;
}

static ncclUniqueId shared_id(void)
{
    ncclUniqueId id;
    if (rank == 0) {
        ncclGetUniqueId(&id);
    }
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, WORLD);
    return id;
}

/* NCCL numbers the ranks in reverse, so that its ranks cannot pass for the world's. */
static ncclComm_t new_comm(void)
{
    ncclComm_t comm = NULL;
    ncclCommInitRank(&comm, size, shared_id(), size - 1 - rank);
    return comm;
}

static void start_with_gpu(void)
{
    start();
    int devices = 1;
    cudaGetDeviceCount(&devices);
    cudaSetDevice(rank % devices);
    cudaMalloc((void **)&on_gpu, sizeof *on_gpu);
    stream = new_stream();
}

ncclComm_t start_with_nccl(void)
{
    start_with_gpu();
    ncclComm_t comm = new_comm();
    REDUCE(comm, stream);
    cudaStreamSynchronize(stream);
    return comm;
}

SCENARIO(mpi_and_nccl_cross)
{
    ncclComm_t comm = start_with_nccl();
    if (rank == 2) {
        RECEIVE(0, 0); /* AT 2 */
    }
    REDUCE(comm, stream);
    cudaStreamSynchronize(stream); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(nccl_skipped)
{
    ncclComm_t comm = start_with_nccl();
    if (rank == 2) {
        pause(); /* AT 2 */
    }
    REDUCE(comm, stream);
    cudaDeviceSynchronize(); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(nccl_communicators_swapped)
{
    ncclComm_t first = start_with_nccl();
    ncclComm_t both[] = {first, new_comm()};
    REDUCE(both[rank], stream);
    REDUCE(both[1 - rank], stream);
    cudaStreamSynchronize(stream); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(nccl_receives_first)
{
    ncclComm_t comm = start_with_nccl();
    int partner = rank == 0 ? 0 : 2;
    ncclRecv(on_gpu, 1, ncclInt32, partner, comm, stream);
    ncclSend(on_gpu, 1, ncclInt32, partner, comm, stream);
    cudaStreamSynchronize(stream); /* AT 0 1 2 */
    return MPI_Finalize();
}

SCENARIO(nccl_never_joined)
{
    start_with_gpu();
    ncclUniqueId id = shared_id();
    if (rank == 1) {
        pause(); /* AT 1 */
    }
    ncclComm_t comm = NULL;
    ncclCommInitRank(&comm, size, id, rank); /* AT 0 2 */
    return MPI_Finalize();
}

SCENARIO(free_behind_nccl)
{
    ncclComm_t comm = start_with_nccl();
    void *scratch = NULL;
    cudaMalloc(&scratch, 1);
    if (rank == 0) {
        REDUCE(comm, stream);
    }
    cudaFree(scratch);  /* AT 0 */
    MPI_Barrier(WORLD); /* AT 1 */
    return MPI_Finalize();
}

SCENARIO(stream_query_loop)
{
    ncclComm_t comm = start_with_nccl();
    if (rank == 0) {
        pause(); /* AT 0 */
    }
    REDUCE(comm, stream);
    while (cudaStreamQuery(stream) == cudaErrorNotReady) { /* AT 1 */
    }
    return MPI_Finalize();
}

static void *prepare_for_ever(void *unused)
{
    COMPUTE_FOR_EVER();
    return unused;
}

/* One process holds both ranks, and the thread for the second has made no call yet. */
SCENARIO(nccl_thread_is_late)
{
    start_with_gpu();
    ncclComm_t comms[2];
    pthread_t thread;
    ncclCommInitAll(comms, 2, NULL);
    pthread_create(&thread, NULL, prepare_for_ever, NULL);
    REDUCE(comms[0], stream);
    cudaStreamSynchronize(stream); /* AT 0 */
    return MPI_Finalize();
}
