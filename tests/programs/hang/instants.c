/*
 * Healthy jobs that look like cycles for an instant. Rank 0 pauses just after that instant, and the test
 * winds its trace back into the last call. Had it gone on, it would have taken what the others send.
 */
#include "gpus.h"

static int pause_or_wait_for_rank_0(void)
{
    if (rank == 0) {
        pause();
    }
    MPI_Ssend(data, 1, MPI_INT, 0, 9, WORLD);
    return MPI_Finalize();
}

SCENARIO(wildcard_returning)
{
    start();
    if (rank == 0) {
        RECEIVE(MPI_ANY_SOURCE, 0);
    } else {
        SEND(0, 0);
    }
    return pause_or_wait_for_rank_0();
}

SCENARIO(waitany_on_no_neighbour)
{
    start();
    if (rank == 0) {
        MPI_Request requests[2];
        int index = 0;
        MPI_Irecv(data, 1, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Isend(data + 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    }
    return pause_or_wait_for_rank_0();
}

/* The wildcard takes rank 0's message, though by the counts it could have taken one of rank 2's. */
SCENARIO(wildcard_took_synchronous_send)
{
    start();
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1) {
        MPI_Irecv(data + 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    } else if (rank == 0) {
        MPI_Ssend(data, 1, MPI_INT, 1, 0, WORLD);
    }
    if (rank == 0) {
        close(open_gate());
    } else if (rank == 2) {
        while (access("gate", F_OK) != 0) {
            usleep(1000);
        }
        SEND(1, 0);
        SEND(1, 0);
    }
    return pause_or_wait_for_rank_0();
}

static int receive_after_cancelling(int (*dispose)(MPI_Request *))
{
    start();
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Irecv(data + 1, 1, MPI_INT, 1, 0, WORLD, &request);
        MPI_Cancel(&request);
        if (dispose) {
            dispose(&request);
        }
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        RECEIVE(1, 0);
    } else {
        SEND(0, 0);
    }
    return pause_or_wait_for_rank_0();
}

SCENARIO(cancelled_and_pending)
{
    return receive_after_cancelling(NULL);
}

SCENARIO(cancelled_and_freed)
{
    return receive_after_cancelling(MPI_Request_free);
}

/* Pinning much memory takes seconds, and does not wait for the GPU. */
SCENARIO(pinning_behind_nccl)
{
    ncclComm_t comm = start_with_nccl();
    if (rank == 0) {
        void *pinned = NULL;
        REDUCE(comm, stream);
        cudaMallocHost(&pinned, 1);
    }
    return pause_or_wait_for_rank_0();
}

/* MPICH takes this, though the standard has no such exception. */
SCENARIO(nothing_of_no_type)
{
    start();
    if (rank == 0) {
        MPI_Recv(data, 0, MPI_DATATYPE_NULL, 1, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Send(data, 0, MPI_DATATYPE_NULL, 0, 0, WORLD);
    }
    return pause_or_wait_for_rank_0();
}
