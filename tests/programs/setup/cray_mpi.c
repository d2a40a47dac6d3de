/*
 * Built under the name of Cray's MPI, which ends the process inside MPI_Init when it misses its GPU library.
 * Otherwise it sets memory aside on the current GPU, as some MPIs do.
 */
#include <cuda_runtime.h>
#include <mpi.h>
#include <stdlib.h>

int MPI_Init(int *argc, char ***argv)
{
    void *staging = NULL;
    if (getenv("MPICH_GPU_SUPPORT_ENABLED") || cudaMalloc(&staging, 1) != cudaSuccess) {
        exit(EXIT_FAILURE);
    }
    return PMPI_Init(argc, argv);
}
