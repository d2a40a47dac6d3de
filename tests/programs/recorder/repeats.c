/* Makes one MPI call again and again with the same arguments, while what they stand for changes. */
#include <cuda_runtime.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

static int buffer[1024];

/* Prints each call's argument, and its buffer's address, kind and allocation. One rank moves no data. */
static void move_buffers(void)
{
    enum {
        DISPLACEMENT = 16
    };
    MPI_Datatype type;
    MPI_Type_create_hindexed(1, &(int){1}, &(MPI_Aint){DISPLACEMENT}, MPI_INT, &type);
    MPI_Type_commit(&type);
    void *gpu[3];
    cudaMalloc(&gpu[0], sizeof buffer);
    cudaMalloc(&gpu[1], sizeof buffer);
    cudaMallocManaged(&gpu[2], sizeof buffer, cudaMemAttachGlobal);
    const struct {
        void *address;
        const char *kind;
        void *allocation;
    } places[] = {{buffer, "host", NULL},     {&buffer[9], "host", NULL},  {gpu[0], "device", gpu[0]},
                  {gpu[1], "device", gpu[1]}, {gpu[2], "managed", gpu[2]}, {&buffer[5], "host", NULL},
                  {&buffer[2], "host", NULL}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        MPI_Bcast(places[i].address, 1, type, 0, MPI_COMM_WORLD);
        printf("%p|%lu|%s|%lu\n", places[i].address, (uintptr_t)places[i].address + DISPLACEMENT,
               places[i].kind, (uintptr_t)places[i].allocation);
    }
    for (int round = 0; round < 4; round++) {
        MPI_Allreduce(round % 2 ? MPI_IN_PLACE : &buffer[9], &buffer[round], 1, MPI_INT, MPI_SUM,
                      MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc > 1) {
        move_buffers();
        return MPI_Finalize();
    }
    for (int round = 1; round <= 3; round++) {
        MPI_Datatype type;
        MPI_Type_contiguous(round, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Bcast(buffer, 1, type, 0, MPI_COMM_WORLD);
        MPI_Bcast(buffer, 1, type, 0, MPI_COMM_WORLD);
        MPI_Type_free(&type);
    }
    for (int round = 1; round <= 3; round++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Barrier(comm);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
    for (int round = 1; round <= 3; round++) {
        MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        round == 1 ? cudaHostRegister(buffer, sizeof buffer, 0) : cudaHostUnregister(buffer);
    }
    MPI_Finalize();
    return 0;
}
