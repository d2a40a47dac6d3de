/* Collectives that disagree, and some that only seem to. For three ranks. */
#include "world.h"

#include <sys/mman.h>

SCENARIO(collectives_differ)
{
    start();
    MPI_Comm comm = duplicate();
    for (int i = 0; i < 3; i++) {
        MPI_Allreduce(out, in, 1, MPI_INT, rank == 0 ? MPI_MAX : MPI_SUM, comm); /* OPERATION */
    }
    MPI_Bcast(out, 1, rank == 1 ? MPI_FLOAT : MPI_INT, 0, comm);
    MPI_Bcast(out, 2, rank == 2 ? MPI_FLOAT : MPI_INT, 0, duplicate());                  /* DATATYPE */
    MPI_Allreduce(rank == 1 ? MPI_IN_PLACE : out, in, 1, MPI_INT, MPI_SUM, duplicate()); /* IN_PLACE */
    MPI_Bcast(out, 0, MPI_INT, rank == 2, duplicate());                                  /* ROOT */
    MPI_Bcast(out, rank == 2 ? 1 : 2, MPI_INT, 0, duplicate());                          /* SIZE */
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_FLOAT, duplicate());                       /* BLOCKS */
    const MPI_Datatype types[] = {MPI_BYTE, MPI_INT, MPI_FLOAT};
    MPI_Bcast(out, rank ? 1 : 4, types[rank], 0, duplicate()); /* BEHIND_BYTES */
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(out, in, 1, MPI_INT, rank == 1 ? MPI_MIN : MPI_SUM, WORLD, &request); /* NONBLOCKING */
    MPI_Wait(&request, IGNORE);
    return MPI_Finalize();
}

/* Empty collectives wait for nobody, so the job finishes. */
SCENARIO(collectives_skipped)
{
    start();
    MPI_Comm shifted = duplicate();
    MPI_Comm last = duplicate();
    MPI_Comm swapped = duplicate();
    if (rank != 1) {
        MPI_Bcast(out, 0, MPI_INT, 0, shifted); /* SKIPPED */
    }
    MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, shifted); /* SHIFTED */
    MPI_Bcast(out, 0, MPI_INT, 2, shifted);
    if (rank != 2) {
        MPI_Bcast(out, 0, MPI_INT, 0, last); /* LAST */
    }
    for (int turn = 0; turn < 2; turn++) {
        if (turn == (rank == 0)) {
            MPI_Bcast(out, 0, MPI_INT, 0, swapped);
        } else {
            MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, swapped); /* SWAPPED */
        }
    }
    return MPI_Finalize();
}

SCENARIO(collective_skipped_in_loop)
{
    start();
    for (int round = 0; round < 4; round++) {
        if (round < 3 || rank != 1) {
            MPI_Barrier(WORLD); /* LOOP_SKIPPED */
        }
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD); /* LOOP_SHIFTED */
    }
    return MPI_Finalize();
}

SCENARIO(collective_truncated)
{
    start();
    MPI_Barrier(WORLD);
    MPI_Bcast(out, rank == 1 ? 1 : 8, MPI_INT, 0, WORLD); /* FATAL_SIZE */
    return await_abort();
}

SCENARIO(collective_truncated_after_wrong_type)
{
    start();
    MPI_Comm comms[] = {duplicate(), duplicate()};
    MPI_Comm_set_errhandler(comms[1], MPI_ERRORS_ARE_FATAL);
    for (int i = 0; i < 2; i++) {
        MPI_Datatype type = rank == 1 && i == 0 ? MPI_FLOAT : MPI_INT;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibcast(out, rank == 1 && i == 1 ? 1 : 8, type, 0, comms[i], &request); /* FATAL_SECOND */
        MPI_Wait(&request, IGNORE);
    }
    return await_abort();
}

static __attribute__((noinline)) int sum_of_forbidden(void)
{
    void *forbidden = mmap(NULL, sizeof(int), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Allreduce(forbidden, in, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF); /* FAULT */
    return in[0];
}

/* Ranks 1 and 2 have one stack, and rank 0 has another. */
SCENARIO(fault_by_two_ways)
{
    start();
    MPI_Barrier(WORLD);
    if (rank == 0) {
        return sum_of_forbidden() + 1;
    }
    return sum_of_forbidden() * 3;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the prototype */
static void keep_left(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)left, (void)right, (void)count, (void)type;
}

static void use_equal_signatures(void)
{
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Type_vector(4, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Bcast(out, rank ? 4 : 1, rank ? MPI_INT : strided, 0, WORLD);
    MPI_Bcast(out, rank ? 2 : 1, rank ? MPI_INT : MPI_2INT, 0, WORLD);
    MPI_Bcast(out, rank ? 8 : 2, rank ? MPI_BYTE : MPI_INT, 0, WORLD);
    MPI_Bcast(out, 1, rank ? MPI_INT32_T : MPI_INT, 0, WORLD);
    MPI_Gather(out, 4, MPI_INT, in, rank ? 0 : 1, rank ? MPI_FLOAT : strided, 0, WORLD);
}

static void use_intercommunicator(void)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm bridge = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, rank == 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 2 ? 0 : 2, 5, &bridge);
    MPI_Bcast(out, 1, MPI_INT, (int[]){MPI_ROOT, MPI_PROC_NULL, 0}[rank], bridge);
    MPI_Allgather(out, rank == 2 ? 3 : 1, MPI_INT, in, rank == 2 ? 1 : 3, MPI_INT, bridge);
    if (rank == 0) {
        MPI_Comm_free(&half);
    }
}

SCENARIO(collectives_agree)
{
    start();
    use_equal_signatures();
    MPI_Gatherv(out, rank + 1, MPI_INT, in, (int[]){1, 2, 3}, (int[]){0, 1, 3}, MPI_INT, 0, WORLD);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, (int[]){1, 2, 3}, (int[]){0, 1, 3}, MPI_INT, WORLD);
    MPI_Reduce(rank ? out : MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Scatter(out, 1, MPI_INT, rank ? in : MPI_IN_PLACE, rank ? 1 : 7, MPI_INT, 0, WORLD);
    MPI_Op operations[3];
    for (int i = 0; i <= rank; i++) {
        MPI_Op_create(keep_left, 1, &operations[i]);
    }
    MPI_Allreduce(out, in, 1, MPI_INT, operations[rank], WORLD);
    if (rank == 0) {
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    } else {
        MPI_Allreduce(out + 1, in, 1, MPI_INT, MPI_SUM, WORLD);
    }
    use_intercommunicator();
    if (rank == 0) {
        MPI_Barrier(MPI_COMM_SELF);
    } else if (rank == 1) {
        MPI_Bcast(out, 1, MPI_INT, 0, MPI_COMM_SELF);
    }
    return MPI_Finalize();
}
