/* Failures in MPI programs. */
#include "../scenario.h"

#include <cuda_runtime.h>
#include <mpi.h>
#include <stddef.h>

static int start(void)
{
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

SCENARIO(device_by_rank)
{
    cudaSetDevice(start()); /* BY_RANK */
    return MPI_Finalize();
}

SCENARIO(negative_count)
{
    int value = start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Bcast(&value, -1, MPI_INT, 0, MPI_COMM_WORLD); /* NEGATIVE */
    return MPI_Finalize();
}

SCENARIO(give_up)
{
    if (start() == 1) {
        MPI_Abort(MPI_COMM_WORLD, 3); /* ABORT */
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}

SCENARIO(give_up_after_error)
{
    start();
    if (cudaDeviceEnablePeerAccess(0, 0) != cudaSuccess) {
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    return MPI_Finalize();
}

SCENARIO(give_up_for_memory)
{
    void *memory = NULL;
    start();
    cudaMalloc(&memory, (size_t)1 << 50);
    cudaGetLastError();
    cudaMallocHost(&memory, 8);
    return MPI_Abort(MPI_COMM_WORLD, 3);
}

SCENARIO(fail_alike_then_apart)
{
    int rank = start();
    cudaMalloc(NULL, 7);
    cudaMalloc(NULL, 8);
    if (rank == 1) {
        cudaMalloc(NULL, 9);
    }
    return MPI_Finalize();
}

SCENARIO(try_files)
{
    MPI_File file = MPI_FILE_NULL;
    start();
    MPI_File_delete("absent", MPI_INFO_NULL);
    MPI_File_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    return MPI_Finalize();
}

SCENARIO(need_files)
{
    return try_files() + 1;
}

SCENARIO(fatal_error)
{
    int value = start();
    MPI_Send(&value, 1, MPI_INT, 9, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}

SCENARIO(give_up_for_another_rank)
{
    int rank = start();
    cudaSetDevice(rank + 1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    return MPI_Finalize();
}
