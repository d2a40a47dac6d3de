/* How the ranks of a job come by their GPUs. */
#include "steps.h"

#include <mpi.h>
#include <nccl.h>
#include <signal.h>
#include <stdlib.h>

static int start(void)
{
    int rank = 0;
    MUST(MPI_Init(NULL, NULL)); /* INIT */
    MUST(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    return rank;
}

SCENARIO(no_gpu)
{
    start();
    return MPI_Finalize();
}

SCENARIO(never_choose)
{
    start();
    work();
    return MPI_Finalize();
}

SCENARIO(only_choose_0)
{
    start();
    MUST(cudaSetDevice(0));
    return MPI_Finalize();
}

SCENARIO(choose_world_rank)
{
    cudaSetDevice(start()); /* BY_RANK */
    work();
    return MPI_Finalize();
}

SCENARIO(choose_for_main_thread_only)
{
    MUST(cudaSetDevice(start()));
    on_thread(work);
    return MPI_Finalize();
}

SCENARIO(hide_late_by_rank)
{
    int count = 0;
    MUST(cudaGetDeviceCount(&count));
    MUST(setenv("CUDA_VISIBLE_DEVICES", start() ? "1" : "0", 1));
    work();
    return MPI_Finalize();
}

/* Ranks 0 and 1 share GPU 0, and rank 2 has yet to take GPU 1. */
SCENARIO(killed_before_choosing)
{
    int rank = start();
    if (rank < 2) {
        work();
    }
    MUST(MPI_Barrier(MPI_COMM_WORLD));
    return rank == 2 ? raise(SIGKILL) : MPI_Finalize();
}

SCENARIO(use_other_gpu_within_gap)
{
    start();
    work();
    flood();
    MUST(cudaSetDevice(1));
    work();
    MUST(cudaSetDevice(0));
    flood();
    return MPI_Finalize();
}

static ncclUniqueId share_id(void)
{
    ncclUniqueId id;
    MUST(ncclGetUniqueId(&id));
    MUST(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD));
    return id;
}

SCENARIO(join_on_device_0)
{
    ncclComm_t comm = NULL;
    int rank = start();
    work();
    ncclResult_t result = ncclCommInitRank(&comm, 2, share_id(), rank); /* JOIN */
    MUST(result == ncclSuccess && ncclCommDestroy(comm));
    MUST(MPI_Finalize());
    return result != ncclSuccess;
}

SCENARIO(join_in_group)
{
    ncclUniqueId id;
    ncclComm_t comms[2];
    MUST(ncclGetUniqueId(&id));
    MUST(ncclGroupStart());
    for (int rank = 0; rank < 2; rank++) {
        ncclCommInitRank(&comms[rank], 2, id, rank);
    }
    return ncclGroupEnd() != ncclSuccess;
}

SCENARIO(list_a_device_twice)
{
    ncclComm_t comms[3];
    return ncclCommInitAll(comms, 3, (const int[]){1, 0, 1}) != ncclSuccess;
}

SCENARIO(choose_1_after_init)
{
    start();
    MUST(cudaSetDevice(1));
    work();
    return MPI_Finalize();
}
