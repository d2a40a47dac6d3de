/* Programs that need MPI to buffer, and some that only seem to. For three ranks. */
#include "world.h"

static void send_round_ring(void)
{
    for (int i = 0; i < 3; i++) {
        MPI_Send(out, 1, MPI_INT, (rank + 1) % size, 0, WORLD); /* RING */
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    }
}

static void wait_before_receiving(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank < 2) {
        MPI_Isend(out, 1, MPI_INT, 1 - rank, 1, WORLD, &request); /* EARLY_SEND */
        MPI_Wait(&request, IGNORE);                               /* EARLY_WAIT */
        MPI_Recv(in, 1, MPI_INT, 1 - rank, 1, WORLD, IGNORE);     /* LATE_RECEIVE */
    }
}

static void send_across_barrier(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 2) {
        MPI_Send(out, 1, MPI_INT, 0, 2, WORLD); /* ACROSS */
    }
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, IGNORE);
    if (rank == 0) {
        MPI_Recv(in, 1, MPI_INT, 2, 2, WORLD, IGNORE);
    }
}

static void leave_broadcast_early(void)
{
    if (rank == 1) {
        MPI_Recv(in, 1, MPI_INT, 0, 3, WORLD, IGNORE);
    }
    MPI_Bcast(out, 1, MPI_INT, 0, WORLD); /* EARLY_ROOT */
    if (rank == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 3, WORLD);
    }
}

SCENARIO(need_buffering)
{
    start();
    send_round_ring();
    MPI_Barrier(WORLD);
    wait_before_receiving();
    MPI_Barrier(WORLD);
    send_across_barrier();
    leave_broadcast_early();
    MPI_Send(out, 0, MPI_INT, (rank + 1) % size, 4, WORLD); /* EMPTY */
    MPI_Recv(in, 0, MPI_INT, (rank + size - 1) % size, 4, WORLD, IGNORE);
    return MPI_Finalize();
}

enum manner {
    BY_WILDCARD,
    BY_PROBE,
    BY_WAITANY
};

/* The replay must not count on which message these take. Here the tag settles it, so that runs are alike. */
static void take_either(enum manner manner)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int index = 0;
    if (manner == BY_WILDCARD) {
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, IGNORE);
    } else if (manner == BY_PROBE) {
        MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, &status);
        MPI_Recv(in, 1, MPI_INT, status.MPI_SOURCE, 2, WORLD, IGNORE);
    } else {
        MPI_Irecv(in, 1, MPI_INT, 2, 2, WORLD, &request);
        MPI_Waitany(1, &request, &index, IGNORE);
    }
}

static void overtake(enum manner manner)
{
    if (rank == 0) {
        take_either(manner);
        MPI_Recv(in, 1, MPI_INT, 1, 1, WORLD, IGNORE);
    } else if (rank == 1) {
        MPI_Send(out, 1, MPI_INT, 0, 1, WORLD);
        MPI_Send(out, 1, MPI_INT, 2, 0, WORLD);
    } else {
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE);
        MPI_Send(out, 1, MPI_INT, 0, 2, WORLD);
    }
    MPI_Barrier(WORLD);
}

SCENARIO(need_no_buffering)
{
    static char room[1024];
    start();
    int next = (rank + 1) % size;
    int previous = (rank + size - 1) % size;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(out, 1, MPI_INT, next, 0, WORLD);
    MPI_Recv(in, 1, MPI_INT, previous, 0, WORLD, IGNORE);
    MPI_Sendrecv(out, 1, MPI_INT, next, 0, in, 1, MPI_INT, previous, 0, WORLD, IGNORE);
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &request);
    MPI_Send(out, 1, MPI_INT, next, 4, WORLD);
    MPI_Wait(&request, IGNORE);
    MPI_Isend(out, 1, MPI_INT, next, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    MPI_Recv(in, 1, MPI_INT, previous, 0, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_Isend(out, 1, MPI_INT, next, 0, WORLD, &request);
    MPI_Test(&request, &(int){0}, IGNORE);
    MPI_Recv(in, 1, MPI_INT, previous, 0, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_Barrier(WORLD);
    for (enum manner manner = BY_WILDCARD; manner <= BY_WAITANY; manner++) {
        overtake(manner);
    }
    return MPI_Finalize();
}

/* Sends that are done at once can share a handle, and copies of it do not say which one a wait means. */
SCENARIO(wait_on_copies)
{
    MPI_Request copies[2];
    start();
    for (int tag = 0; tag < 2; tag++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(out, 1, MPI_INT, 1 - rank, tag, WORLD, &request);
        copies[1 - tag] = request;
    }
    for (int tag = 1; tag >= 0; tag--) {
        MPI_Recv(in, 1, MPI_INT, 1 - rank, tag, WORLD, IGNORE);
        MPI_Wait(&copies[1 - tag], IGNORE);
    }
    return MPI_Finalize();
}
