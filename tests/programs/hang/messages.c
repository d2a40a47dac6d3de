#include "job.h"

#define SEND_MUCH(rank, tag, comm) MPI_Send(data, TOO_MANY_TO_BUFFER, MPI_INT, rank, tag, comm)
#define POST(rank, request) MPI_Irecv(data + 1 + (rank), 1, MPI_INT, rank, 0, WORLD, request)

SCENARIO(send_cycle)
{
    start();
    if (rank == 0) {
        RECEIVE(2, 0); /* AT 0 */
    } else if (rank < 4) {
        SEND_MUCH(rank % 3 + 1, 0, WORLD); /* AT 1 2 3 */
    }
    MPI_Barrier(WORLD); /* AT 4 */
    return MPI_Finalize();
}

/* Rank 2 is behind a cycle, and not on one. */
SCENARIO(two_cycles)
{
    static const int sources[] = {1, 0, 3, 4, 3};
    start();
    RECEIVE(sources[rank], 0); /* AT 0 1 2 3 4 */
    return MPI_Finalize();
}

SCENARIO(wrong_tag)
{
    start();
    if (rank == 0) {
        SEND_MUCH(1, 71, WORLD); /* AT 0 */
    } else {
        RECEIVE(0, 17); /* AT 1 */
    }
    return MPI_Finalize();
}

SCENARIO(wrong_tag_buffered)
{
    start();
    if (rank == 0) {
        SEND(1, 71);
    } else {
        RECEIVE(0, 17); /* AT 1 */
    }
    return MPI_Finalize(); /* AT 0 */
}

SCENARIO(wrong_communicator)
{
    start();
    MPI_Comm copy = split(0);
    if (rank == 0) {
        SEND_MUCH(1, 0, copy); /* AT 0 */
    } else {
        RECEIVE(0, 0); /* AT 1 */
    }
    return MPI_Finalize();
}

/* Rank 1 has sent its part, so it is only queued behind the cycle. */
SCENARIO(waitall_never_sent)
{
    start();
    if (rank == 0) {
        MPI_Request requests[2];
        POST(1, &requests[0]);
        POST(2, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* AT 0 */
    } else if (rank == 1) {
        SEND(0, 0);
    }
    MPI_Barrier(WORLD); /* AT 1 2 */
    return MPI_Finalize();
}

static void wait_for_either(void)
{
    MPI_Request requests[2];
    POST(1, &requests[0]);
    POST(2, &requests[1]);
    MPI_Waitany(2, requests, data, MPI_STATUS_IGNORE);
}

SCENARIO(waitany_with_a_way_out)
{
    start();
    if (rank == 0) {
        wait_for_either();
    } else if (rank == 2) {
        pause(); /* AT 2 */
    }
    RECEIVE(0, 0); /* AT 1 */
    return MPI_Finalize();
}

SCENARIO(waitany_with_no_way_out)
{
    start();
    if (rank == 0) {
        wait_for_either();
    }
    RECEIVE(0, 0); /* AT 1 2 3 */
    return MPI_Finalize();
}

SCENARIO(wildcard_with_a_way_out)
{
    start();
    if (rank == 0) {
        RECEIVE(MPI_ANY_SOURCE, MPI_ANY_TAG);
        RECEIVE(MPI_ANY_SOURCE, MPI_ANY_TAG); /* AT 0 */
    } else if (rank == 1) {
        SEND(0, 5);
        RECEIVE(0, 0); /* AT 1 */
    }
    pause(); /* AT 2 */
    return MPI_Finalize();
}

/* Rank 0 is free, but not in the communicator. */
SCENARIO(wildcard_with_no_way_out)
{
    start();
    MPI_Comm pair = split(rank > 0);
    if (rank == 0) {
        pause();
    }
    MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, pair, MPI_STATUS_IGNORE); /* AT 1 2 */
    return MPI_Finalize();
}

SCENARIO(test_loop)
{
    start();
    if (rank == 0) {
        MPI_Request request = MPI_REQUEST_NULL;
        POST(1, &request);
        for (int done = 0; !done;) {
            MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* AT 0 */
        }
    }
    RECEIVE(0, 0); /* AT 1 2 */
    return MPI_Finalize();
}

/* Either poll would end the loop, and rank 2 could still satisfy its own. */
SCENARIO(iprobe_loop)
{
    start();
    if (rank == 0) {
        for (int found = 0, turn = 0; !found; turn = 1 - turn) {
            MPI_Iprobe(1 + turn, 0, WORLD, &found, MPI_STATUS_IGNORE); /* AT 0 */
            usleep(1000);
        }
    } else if (rank == 2) {
        pause(); /* AT 2 */
    }
    RECEIVE(0, 0); /* AT 1 */
    return MPI_Finalize();
}

/* A rank that gave up polling waits for nobody. */
SCENARIO(polled_and_left)
{
    start();
    if (rank == 0) {
        for (int i = 0; i < 100; i++) {
            MPI_Iprobe(1, 0, WORLD, data, MPI_STATUS_IGNORE);
        }
        pause(); /* AT 0 */
    }
    RECEIVE(0, 0); /* AT 1 */
    return MPI_Finalize();
}

SCENARIO(probe)
{
    start();
    SEND(1 - rank, 0);
    MPI_Probe(1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    RECEIVE(1 - rank, 0);
    MPI_Probe(1 - rank, 0, WORLD, MPI_STATUS_IGNORE); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(synchronous_sends)
{
    start();
    MPI_Ssend(data, 1, MPI_INT, 1 - rank, 0, WORLD); /* AT 0 1 */
    RECEIVE(1 - rank, 0);
    return MPI_Finalize();
}

/* The send has been received, so rank 1 is not on the cycle. */
SCENARIO(sendrecv)
{
    start();
    if (rank == 0) {
        MPI_Sendrecv(data, 1, MPI_INT, 1, 0, data + 1, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE); /* AT 0 */
    } else if (rank == 1) {
        RECEIVE(0, 0);
    }
    MPI_Barrier(WORLD); /* AT 1 2 */
    return MPI_Finalize();
}

SCENARIO(persistent_round_too_many)
{
    start();
    MPI_Request requests[2];
    MPI_Send_init(data, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    MPI_Recv_init(data + 1, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[1]);
    for (int round = 0; round < 3 + rank; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* AT 1 */
    }
    MPI_Barrier(WORLD); /* AT 0 */
    return MPI_Finalize();
}

SCENARIO(chain_to_loop)
{
    start();
    if (rank == size - 1) {
        COMPUTE_FOR_EVER(); /* AT 2 */
    }
    RECEIVE(rank + 1, 0); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(chain_to_read)
{
    start();
    if (rank == 0) {
        return read(open_gate(), data, 1) != 1; /* AT 0 */
    }
    RECEIVE(rank - 1, 0); /* AT 1 2 */
    return MPI_Finalize();
}

static void fill_journal(void)
{
    for (int i = 0; i < 30000; i++) {
        MPI_Bcast(data, 1 + i % 1000, MPI_INT, 0, MPI_COMM_SELF);
    }
}

/* All that tells the two requests apart happens in the part of the run that is dropped. */
SCENARIO(after_long_run)
{
    start();
    fill_journal();
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Request requests[2];
    if (rank == 0) {
        for (int peer = 0; peer < 2; peer++) {
            MPI_Recv(data, 1, MPI_INT, peer, 0, reversed, MPI_STATUS_IGNORE);
            MPI_Irecv(data + 1000 + peer, 1, MPI_INT, peer, 0, reversed, &requests[peer]);
        }
    }
    for (int i = 0; i < rank; i++) {
        MPI_Send(data, 1, MPI_INT, 2, 0, reversed);
    }
    fill_journal();
    if (rank == 0) {
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* AT 0 */
    }
    MPI_Barrier(reversed); /* AT 1 2 */
    return MPI_Finalize();
}

static void stay_busy(void)
{
    while (usleep(1000) == 0) {
        MPI_Barrier(MPI_COMM_SELF);
    }
}

SCENARIO(waiting_for_busy_rank)
{
    start();
    if (rank == 1) {
        stay_busy();
    }
    RECEIVE(1, 0); /* AT 0 */
    return MPI_Finalize();
}

SCENARIO(cycle_beside_busy_rank)
{
    start();
    if (rank == 2) {
        stay_busy();
    }
    RECEIVE(1 - rank, 0); /* AT 0 1 */
    return MPI_Finalize();
}
