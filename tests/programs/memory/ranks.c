/* MPI's buffers. Managed memory stands in for GPU memory where the call has to work. */
#include "buffers.h"

#include <mpi.h>
#include <p2psim.h>

#define INTS ((int)(BYTES / sizeof(int)))

static int host[4 * INTS];

/* The simulator maps whole pages, so a short overrun does no harm. */
static int *managed(void)
{
    void *memory = NULL;
    MUST(cudaMallocManaged(&memory, BYTES, cudaMemAttachGlobal));
    return memory;
}

static void to_self(const void *from, int count, MPI_Datatype type, void *to, int room)
{
    MPI_Sendrecv(from, count, type, 0, 0, to, room, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

SCENARIO(overrun_in_mpi)
{
    MPI_Init(NULL, NULL);
    MPI_Allgather(host, INTS, MPI_INT, managed(), INTS, MPI_INT, MPI_COMM_WORLD); /* ROOM_FOR_ONE */
    to_self(host, 1, MPI_INT, managed(), INTS + 1);
    return MPI_Finalize();
}

SCENARIO(look_alikes_in_mpi)
{
    MPI_Init(NULL, NULL);
    to_self(managed(), INTS, MPI_INT, managed(), INTS);
    to_self(freed_and_now_on_host(), INTS, MPI_INT, host, INTS);

    MUST(cudaHostRegister(host, BYTES, 0));
    MPI_Bcast(host, 2 * INTS, MPI_INT, 0, MPI_COMM_SELF);
    MPI_Send(managed(), 2 * INTS, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF);

    MPI_Aint pieces[] = {(MPI_Aint)managed(), (MPI_Aint)managed()};
    MPI_Datatype both;
    MPI_Type_create_hindexed_block(2, INTS, pieces, MPI_INT, &both);
    MPI_Type_commit(&both);
    to_self(MPI_BOTTOM, 1, both, host, 2 * INTS);
    MPI_Type_free(&both);
    return MPI_Finalize();
}

SCENARIO(send_freed)
{
    MPI_Init(NULL, NULL);
    char *gpu = on_gpu(BYTES);
    MUST(cudaFree(gpu));
    MPI_Allreduce(gpu, host, INTS, MPI_INT, MPI_SUM, MPI_COMM_SELF); /* SEND_FREED */
    return MPI_Finalize();
}

SCENARIO(receive_into_freed)
{
    MPI_Request request;
    MPI_Init(NULL, NULL);
    char *gpu = on_gpu(BYTES);
    MUST(cudaFree(gpu));
    MPI_Irecv(gpu, INTS, MPI_INT, 0, 0, MPI_COMM_SELF, &request); /* POST_FREED */
    MPI_Send(host, INTS, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}

P2PSIM_KERNEL(idle, sizeof(int))
{
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the types */
static void unregister(void *in, void *out __attribute__((unused)), int *count __attribute__((unused)),
                       MPI_Datatype *type __attribute__((unused)))
{
    MUST(!cudaHostUnregister(in));
}

SCENARIO(error_from_inside_mpi)
{
    MPI_Op operation;
    MPI_Init(NULL, NULL);
    MPI_Op_create(unregister, 1, &operation);
    MPI_Reduce_local(host, host + 1, 1, MPI_INT, operation);
    P2PSIM_LAUNCH(idle, 1, 1, NULL, host);
    MUST(!cudaGetLastError()); /* AFTER_MPI */
    MPI_Op_free(&operation);
    return MPI_Finalize();
}
