/*
 * Case C: each rank takes GPU `rank % devices` after MPI_Init. Usage: rank_to_gpu world|local
 * The rank on the node is always right. The world rank is right only if the launcher fills one node after
 * another: when it deals ranks out in turn, each node's ranks all land on one GPU.
 */
#include <cuda_runtime.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorName(result));
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static int rank_on_node(void)
{
    int rank = 0;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_free(&node);
    return rank;
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "world") != 0 && strcmp(argv[1], "local") != 0)) {
        fprintf(stderr, "usage: %s world|local\n", argv[0]);
        return 2;
    }
    int rank = 0;
    int devices = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    check(cudaGetDeviceCount(&devices));
    int device = (strcmp(argv[1], "local") == 0 ? rank_on_node() : rank) % devices;
    check(cudaSetDevice(device)); /* CHOOSE */

    void *memory = NULL;
    int value = 0;
    int sum = 0;
    check(cudaMalloc(&memory, sizeof rank)); /* ALLOCATE */
    check(cudaMemcpy(memory, &rank, sizeof rank, cudaMemcpyHostToDevice));
    check(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
    check(cudaFree(memory));
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d is on device %d, and the sum is %d\n", rank, device, sum);
    return MPI_Finalize();
}
