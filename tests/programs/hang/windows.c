#include "job.h"

#define PUT(rank, window) MPI_Put(data, 1, MPI_INT, rank, 0, 1, MPI_INT, window)

static MPI_Win start_with_window(void)
{
    void *base = NULL;
    MPI_Win window = MPI_WIN_NULL;
    start();
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    return window;
}

static MPI_Group group_of(int count, const int *ranks)
{
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    return group;
}

SCENARIO(skipped_fence)
{
    MPI_Win window = start_with_window();
    MPI_Win_fence(0, window);
    if (rank == 2) {
        RECEIVE(0, 0); /* AT 2 */
    }
    MPI_Win_fence(0, window); /* AT 0 1 */
    return MPI_Finalize();
}

/* Rank 1 has completed its access, so it is not on the cycle. */
SCENARIO(access_never_completed)
{
    MPI_Win window = start_with_window();
    if (rank == 0) {
        MPI_Win_post(group_of(2, (int[]){1, 2}), 0, window);
        MPI_Win_wait(window); /* AT 0 */
    }
    MPI_Win_start(group_of(1, (int[]){0}), 0, window);
    if (rank == 1) {
        PUT(0, window);
        MPI_Win_complete(window);
    }
    RECEIVE(0, 0); /* AT 1 2 */
    return MPI_Finalize();
}

SCENARIO(window_never_posted)
{
    MPI_Win window = start_with_window();
    MPI_Win_start(group_of(1, (int[]){1 - rank}), 0, window); /* AT 0 1 */
    PUT(1 - rank, window);                                    /* AT 0 1 */
    MPI_Win_complete(window);                                 /* AT 0 1 */
    return MPI_Finalize();
}

/* Rank 2 waits for the lock's holder, and not for the rank whose memory it guards. */
SCENARIO(lock_held)
{
    MPI_Win window = start_with_window();
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        PUT(0, window);
        MPI_Win_flush(0, window);
        SEND(2, 0);
        RECEIVE(2, 0); /* AT 1 */
    } else if (rank == 2) {
        RECEIVE(1, 0);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window); /* AT 2 */
        PUT(0, window);                                 /* AT 2 */
        MPI_Win_unlock(0, window);                      /* AT 2 */
    }
    MPI_Barrier(WORLD); /* AT 0 */
    return MPI_Finalize();
}
