#include "job.h"

#define REDUCE(comm) MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_SUM, comm)

SCENARIO(skipped_on_sub_communicator)
{
    start();
    MPI_Comm half = split(rank % 2);
    REDUCE(half);
    if (rank != 3) {
        REDUCE(half); /* AT 1 */
    }
    MPI_Barrier(WORLD); /* AT 0 2 3 */
    return MPI_Finalize();
}

SCENARIO(late_for_collective)
{
    start();
    if (rank == 1) {
        pause(); /* AT 1 */
    }
    REDUCE(WORLD); /* AT 0 2 */
    return MPI_Finalize();
}

SCENARIO(different_collectives)
{
    start();
    if (rank == 2) {
        MPI_Barrier(WORLD); /* AT 2 */
    } else {
        REDUCE(WORLD); /* AT 0 1 */
    }
    return MPI_Finalize();
}

SCENARIO(different_roots)
{
    start();
    MPI_Bcast(data, 1, MPI_INT, 1 - rank, WORLD); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(communicators_swapped)
{
    start();
    MPI_Comm both[] = {split(0), split(0)};
    REDUCE(both[rank]); /* AT 0 1 */
    REDUCE(both[1 - rank]);
    return MPI_Finalize();
}

SCENARIO(skipped_constructor)
{
    start();
    if (rank == 2) {
        RECEIVE(1, 0); /* AT 2 */
    }
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(WORLD, &copy); /* AT 0 1 */
    return MPI_Finalize();
}

SCENARIO(non_blocking_collective)
{
    start();
    if (rank == 2) {
        RECEIVE(0, 0); /* AT 2 */
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(data, data + 1, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* AT 0 1 */
    return MPI_Finalize();
}

/* Rank 0 has left the gather, so the root needs nothing more of it. */
SCENARIO(gather_half_done)
{
    start();
    if (rank == 2) {
        pause(); /* AT 2 */
    }
    MPI_Gatherv(data, 1, MPI_INT, data + 1, (int[]){1, 1, 1}, (int[]){0, 1, 2}, MPI_INT, 1, WORLD); /* AT 1 */
    RECEIVE(1, 0);                                                                                  /* AT 0 */
    return MPI_Finalize();
}

static MPI_Comm join_even_and_odd(void)
{
    MPI_Comm bridge = MPI_COMM_NULL;
    MPI_Intercomm_create(split(rank % 2), 0, WORLD, 1 - rank % 2, 0, &bridge);
    return bridge;
}

SCENARIO(intercommunicator_barrier)
{
    start();
    MPI_Comm bridge = join_even_and_odd();
    if (rank == 1) {
        pause(); /* AT 1 */
    }
    MPI_Barrier(bridge); /* AT 0 2 */
    return MPI_Finalize();
}

SCENARIO(intercommunicator_receives)
{
    start();
    MPI_Comm bridge = join_even_and_odd();
    int remote_rank = rank == 1 ? 1 : 0;
    MPI_Recv(data, 1, MPI_INT, remote_rank, 0, bridge, MPI_STATUS_IGNORE); /* AT 0 1 2 */
    return MPI_Finalize();
}

/* In a line of four, rank 1 has no need of rank 3, nor rank 2 of rank 0. */
SCENARIO(neighbours)
{
    start();
    MPI_Comm line = MPI_COMM_NULL;
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    if (rank == 0) {
        RECEIVE(1, 0); /* AT 0 */
    } else if (rank == 3) {
        RECEIVE(0, 0); /* AT 3 */
    }
    MPI_Neighbor_allgather(data, 1, MPI_INT, data + 1, 1, MPI_INT, line); /* AT 1 2 */
    return MPI_Finalize();
}

SCENARIO(finalized_early)
{
    start();
    if (rank == 0) {
        RECEIVE(2, 0); /* AT 0 */
    }
    return MPI_Finalize(); /* AT 1 2 */
}
