/* Programs that a script runs one after another, and shapes that larger programs have. */
#include "gpus.h"

#include <pthread.h>
#include <signal.h>

SCENARIO(use_nccl_until_killed)
{
    ncclComm_t comm = NULL;
    ncclCommInitAll(&comm, 1, NULL);
    return raise(SIGKILL);
}

SCENARIO(probe_gpu_and_decline)
{
    return cudaFree(NULL) == cudaSuccess;
}

SCENARIO(use_gpu_until_killed)
{
    cudaFree(NULL);
    return raise(SIGKILL);
}

SCENARIO(wrong_neighbour)
{
    start();
    SEND((rank + 1 + (rank == 0)) % size, 0); /* WRONG */
    RECEIVE((rank + size - 1) % size, 0);     /* AT 1 */
    MPI_Barrier(WORLD);                       /* AT 0 2 */
    return MPI_Finalize();
}

static void *compute(void *unused)
{
    COMPUTE_FOR_EVER(); /* ENDLESS */
    return unused;
}

/* As at the end of an OpenMP region, in a rank whose main thread alone calls MPI. */
SCENARIO(worker_thread_loops)
{
    start();
    pthread_t thread;
    if (rank == 1 && pthread_create(&thread, NULL, compute, NULL) == 0) {
        pthread_join(thread, NULL);
    }
    MPI_Barrier(WORLD); /* AT 0 */
    return MPI_Finalize();
}

static void crash(int number)
{
    signal(number, SIG_DFL);
    raise(SIGSEGV);
}

SCENARIO(crashes_when_terminated)
{
    start();
    signal(SIGTERM, crash);
    RECEIVE(1 - rank, 0);
    return MPI_Finalize();
}
