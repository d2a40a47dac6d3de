/* A job that is always waiting for something, and never for long. */
#include "job.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_QUIET_MICROSECONDS = 100000
};

static int next;
static int previous;

static void work(long microseconds)
{
    if (microseconds % 2 == 0) {
        usleep((useconds_t)microseconds);
        return;
    }
    for (double end = MPI_Wtime() + (double)microseconds / 1e6; MPI_Wtime() < end;) {
    }
}

/* A cycle of sends, which only buffering breaks. */
static void send_head_to_head(void)
{
    for (int i = 0; i < 200; i++) {
        SEND(next, 0);
    }
    for (int i = 0; i < 200; i++) {
        RECEIVE(previous, 0);
    }
}

static void pass_token(void)
{
    if (rank != 0) {
        RECEIVE(previous, 1);
    }
    MPI_Ssend(data, 1, MPI_INT, next, 1, WORLD);
    if (rank == 0) {
        RECEIVE(previous, 1);
    }
}

static void post_exchange(MPI_Request requests[2])
{
    const int half = TOO_MANY_TO_BUFFER / 2;
    MPI_Irecv(data, half, MPI_INT, previous, 2, WORLD, &requests[0]);
    MPI_Isend(data + half, half, MPI_INT, next, 2, WORLD, &requests[1]);
}

static void exchange_and_wait(void)
{
    MPI_Request requests[2];
    post_exchange(requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void exchange_and_poll(void)
{
    MPI_Request requests[2];
    post_exchange(requests);
    for (int done = 0; !done;) {
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    }
}

/* For a while every rank polls for one that is polling too. */
static void poll_before_sending(void)
{
    int found = 0;
    for (double end = MPI_Wtime() + 0.02; !found && MPI_Wtime() < end;) {
        MPI_Iprobe(previous, 3, WORLD, &found, MPI_STATUS_IGNORE);
    }
    SEND(next, 3);
    RECEIVE(MPI_ANY_SOURCE, 3);
}

/* The root of a small broadcast runs ahead into the next collective. */
static void broadcast_and_reduce(void)
{
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    MPI_Reduce(data, data + 1, 1, MPI_INT, MPI_MAX, size - 1, WORLD);
}

static void overlap_barrier(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(WORLD, &request);
    MPI_Sendrecv(data, 1, MPI_INT, next, 4, data + 1, 1, MPI_INT, previous, 4, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static bool is_told_to_stop(void)
{
    int told = access("stop", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &told, 1, MPI_INT, MPI_LOR, WORLD);
    return told;
}

/* Creates the file `under-way`, and runs until there is a file `stop`. SEED chooses the order of its phases.
 */
SCENARIO(healthy)
{
    static void (*const phases[])(void) = {
        send_head_to_head,   pass_token,           exchange_and_wait, exchange_and_poll,
        poll_before_sending, broadcast_and_reduce, overlap_barrier,
    };
    const char *seed = getenv("SEED");
    srandom(seed ? (unsigned)strtoul(seed, NULL, 10) : 0);
    start();
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    fclose(fopen("under-way", "w"));
    while (!is_told_to_stop()) {
        for (int i = 0; i < 4; i++) {
            /* Every rank draws the same numbers. */
            long microseconds = random() % LONGEST_QUIET_MICROSECONDS;
            if (random() % (2L * size) == rank) {
                work(microseconds);
            }
            phases[(size_t)random() % (sizeof phases / sizeof *phases)]();
        }
    }
    return MPI_Finalize();
}
