/*
 * Case D: MPI_Allreduce on device buffers works, and the next one, in place, hangs on every rank.
 * The stall is scripted below the call, in in_place_hang_library.c. With LD_LIBRARY_PATH=build/sim:
 *
 *   hung: OMPI_MCA_coll_hcoll_enable=1 mpirun -n 2 build/tests/cases/in-place-hang-openmpi
 *   good: the same with the variable unset or 0, or with build/tests/cases/old in LD_LIBRARY_PATH
 *
 * A rank that hangs creates the FIFO stalled-device.RANK in its working folder, and blocks in read on it.
 * It goes on when a byte is written there.
 */
#include <cuda_runtime.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 1024
};

static void print_sum(int rank, const char *step, const double *on_device)
{
    double first = 0;
    cudaMemcpy(&first, on_device, sizeof first, cudaMemcpyDeviceToHost);
    printf("rank %d, %s: %g\n", rank, step, first);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int devices = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (cudaGetDeviceCount(&devices) != cudaSuccess) {
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    cudaSetDevice(rank % devices);

    static double ones[COUNT];
    for (int i = 0; i < COUNT; i++) {
        ones[i] = 1;
    }
    void *part = NULL;
    void *sum = NULL;
    cudaMalloc(&part, sizeof ones);
    cudaMalloc(&sum, sizeof ones);
    cudaMemcpy(part, ones, sizeof ones, cudaMemcpyHostToDevice);

    MPI_Allreduce(part, sum, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* WORKS */
    print_sum(rank, "two buffers", sum);
    MPI_Allreduce(MPI_IN_PLACE, sum, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* HANGS */
    print_sum(rank, "in place", sum);

    cudaFree(part);
    cudaFree(sum);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
