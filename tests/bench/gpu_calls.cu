/* Usage: gpu_calls OPERATION... Times MPI and CUDA calls on one rank, with CUDA started. */
#include "timing.h"

#include <mpi.h>

enum {
    ROUNDS = 2500
};

static double input[MOST_COUNT];
static double output[MOST_COUNT];
static double *on_device;
static cudaStream_t stream;
static thread_local int answer;

__global__ static void touch(double *data, int count)
{
    data[count - 1] = count;
}

/* A broadcast on one rank moves nothing, so an MPI without CUDA support accepts device memory. */
OPERATION(allreduce, MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
OPERATION(bcast_host, MPI_Bcast(input, count, MPI_DOUBLE, 0, MPI_COMM_WORLD))
OPERATION(bcast_device, MPI_Bcast(on_device, count, MPI_DOUBLE, 0, MPI_COMM_WORLD))
OPERATION(rank, MPI_Comm_rank(MPI_COMM_WORLD, &answer))
OPERATION(set_device, cudaSetDevice(0))
OPERATION(synchronize, cudaStreamSynchronize(stream))
OPERATION(launch, (touch<<<1, 1, 0, stream>>>(on_device, count)))

int main(int argc, char **argv)
{
    static const struct operation operations[] = {
        {"allreduce", allreduce, SITES, ROUNDS, 0},       {"bcast-host", bcast_host, SITES, ROUNDS, 0},
        {"bcast-device", bcast_device, SITES, ROUNDS, 0}, {"threads-1", rank, SITES, 4 * ROUNDS, 1},
        {"threads-16", rank, SITES, 4 * ROUNDS, 16},      {"set-device", set_device, SITES, ROUNDS, 0},
        {"synchronize", synchronize, SITES, ROUNDS, 0},   {"launch", launch, SITES, ROUNDS, 0}};

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &answer);
    if (cudaMalloc(&on_device, sizeof input) != cudaSuccess || cudaStreamCreate(&stream) != cudaSuccess) {
        return 1;
    }
    time_operations(operations, sizeof operations / sizeof *operations, argv + 1);
    return cudaDeviceSynchronize() != cudaSuccess || MPI_Finalize() != MPI_SUCCESS;
}
