/* Every message has a size of its own, and its receiver prints what it got, and in which call. */
#include "../messages/world.h"

#include <stdio.h>
#include <unistd.h>

static void got(int source, const MPI_Status *status, const char *function, int line)
{
    int count = 0;
    MPI_Get_count(status, MPI_INT, &count);
    /* In one write, so that ranks' lines do not mix. */
    dprintf(STDOUT_FILENO, "%d>%d %zu %s:%d\n", source, rank, (size_t)count * sizeof(int), function, line);
}

#define GOT(function, status) got((status).MPI_SOURCE, &(status), #function, __LINE__)

static void send(int count, int dest, int tag)
{
    MPI_Send(out, count, MPI_INT, dest, tag, WORLD);
}

/* Taken in another order than they were sent in. */
static void by_tag(void)
{
    MPI_Status status;
    if (rank == 0) {
        send(1, 1, 7), send(2, 1, 8), send(3, 1, 7);
    } else if (rank == 1) {
        MPI_Recv(in, 64, MPI_INT, 0, 8, WORLD, &status), GOT(MPI_Recv, status);
        MPI_Recv(in, 64, MPI_INT, 0, 7, WORLD, &status), GOT(MPI_Recv, status);
        MPI_Recv(in, 64, MPI_INT, 0, 7, WORLD, &status), GOT(MPI_Recv, status);
    }
}

/* Posted before the sends, and completed in reverse. The wildcard takes the first, but is numbered last. */
static void posted_early(void)
{
    static int buffers[4][64];
    MPI_Request requests[4];
    MPI_Status got_with[2];
    for (int i = 0; i < 4 && rank == 1; i++) {
        MPI_Irecv(buffers[i], 64, MPI_INT, i ? 0 : MPI_ANY_SOURCE, 1, WORLD, &requests[i]);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        send(4, 1, 1), send(5, 1, 1), send(6, 1, 1), send(7, 1, 1);
    } else if (rank == 1) {
        MPI_Waitall(2, &requests[2], got_with), GOT(MPI_Waitall, got_with[0]), GOT(MPI_Waitall, got_with[1]);
        for (int done = 0; !done;) {
            MPI_Test(&requests[1], &done, got_with), done ? GOT(MPI_Test, got_with[0]) : (void)0;
        }
        MPI_Wait(&requests[0], got_with), GOT(MPI_Wait, got_with[0]);
    }
}

static void from_anyone(void)
{
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Recv(in, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status), GOT(MPI_Recv, status);
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status), GOT(MPI_Mprobe, status);
        MPI_Mrecv(in, 64, MPI_INT, &message, IGNORE);
    } else {
        send(8 + rank, 0, 20 + rank);
    }
    MPI_Barrier(WORLD);
}

/* The same peer and tag on two communicators, of which one numbers the ranks backwards. */
static void reversed(void)
{
    MPI_Status status;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    if (rank == 0) {
        send(11, 2, 0), MPI_Send(out, 12, MPI_INT, 0, 0, comm);
    } else if (rank == 2) {
        MPI_Recv(in, 64, MPI_INT, 2, 0, comm, &status), got(0, &status, "MPI_Recv", __LINE__);
        MPI_Recv(in, 64, MPI_INT, 0, 0, WORLD, &status), GOT(MPI_Recv, status);
    }
    MPI_Comm_free(&comm);
}

static void ring(void)
{
    MPI_Status s;
    int next = (rank + 1) % size;
    int last = (rank + size - 1) % size;
    MPI_Sendrecv(out, 13 + rank, MPI_INT, next, 2, in, 64, MPI_INT, last, 2, WORLD, &s), GOT(MPI_Sendrecv, s);
    MPI_Sendrecv(out, 16, MPI_INT, rank, 2, in, 64, MPI_INT, rank, 2, WORLD, &s), GOT(MPI_Sendrecv, s);
    MPI_Send(out, 17, MPI_INT, MPI_PROC_NULL, 2, WORLD);
}

static void persistent(void)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Send_init(out, 18, MPI_INT, 1, 3, WORLD, &request);
        MPI_Start(&request), MPI_Wait(&request, IGNORE);
        send(19, 1, 3);
        MPI_Request_free(&request);
    } else if (rank == 1) {
        MPI_Recv_init(in, 64, MPI_INT, 0, 3, WORLD, &request);
        MPI_Start(&request), MPI_Wait(&request, &status), GOT(MPI_Wait, status);
        MPI_Start(&request), MPI_Wait(&request, &status), GOT(MPI_Wait, status);
        MPI_Request_free(&request);
    }
}

static void ask(int times)
{
    for (int i = 0; i < times; i++) {
        MPI_Comm_size(WORLD, &size);
    }
}

/* The second receive is numbered 2, and takes the first message. Enough padding pushes the cause out of a
 * journal. */
static void cancelled(int padding)
{
    MPI_Status status;
    MPI_Request requests[2];
    if (rank == 1) {
        MPI_Irecv(in, 32, MPI_INT, 0, 4, WORLD, &requests[0]);
        MPI_Irecv(in + 32, 32, MPI_INT, 0, 4, WORLD, &requests[1]);
        ask(padding);
        MPI_Cancel(&requests[0]), MPI_Wait(&requests[0], IGNORE);
        ask(padding);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        send(20, 1, 4), send(21, 1, 4);
    } else if (rank == 1) {
        MPI_Wait(&requests[1], &status), GOT(MPI_Wait, status);
        MPI_Recv(in, 64, MPI_INT, 0, 4, WORLD, &status), GOT(MPI_Recv, status);
    }
}

/* For three ranks. */
SCENARIO(every_kind)
{
    start();
    by_tag();
    posted_early();
    from_anyone();
    reversed();
    ring();
    persistent();
    cancelled(0);
    return MPI_Finalize();
}

SCENARIO(cancelled_in_gap)
{
    start();
    cancelled(30000);
    by_tag();
    return MPI_Finalize();
}

SCENARIO(ping_pong)
{
    start();
    for (int i = 0; i < 4; i++) {
        if (rank == i % 2) {
            send(1 + i, 1 - rank, 0);
        } else {
            MPI_Recv(in, 64, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
        }
    }
    return MPI_Finalize();
}

/* The receiver makes more calls, so the two journals keep different messages. Each count is exact. */
SCENARIO(overflowing)
{
    static char bytes[1 << 13];
    start();
    for (int count = 1; count <= (int)sizeof bytes; count++) {
        if (rank == 0) {
            MPI_Send(bytes, count, MPI_CHAR, 1, 0, WORLD);
        } else {
            MPI_Comm_size(WORLD, &size);
            MPI_Recv(bytes, count, MPI_CHAR, 0, 0, WORLD, IGNORE);
        }
    }
    return MPI_Finalize();
}

SCENARIO(truncated)
{
    start();
    MPI_Comm comm = duplicate();
    if (rank == 0) {
        MPI_Send(out, 2, MPI_INT, 1, 0, comm);
        MPI_Send(out, 3, MPI_INT, 1, 1, comm); /* never received */
    } else {
        MPI_Recv(in, 1, MPI_INT, 0, 0, comm, IGNORE);
    }
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}

/* Three polls take turns, so their runs overlap. */
SCENARIO(polling)
{
    start();
    int flag = 0;
    for (int i = 0; i < 100; i++) {
        for (int tag = 0; tag < 3; tag++) {
            MPI_Iprobe(0, tag, WORLD, &flag, IGNORE);
        }
    }
    return MPI_Finalize();
}
