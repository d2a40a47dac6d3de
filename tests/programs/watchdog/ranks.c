/* Rank 1 does as the argument says, while rank 0 waits for it. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere = (int *)16;

/* The null request tests as done every time, which is no progress. */
static void test_for_ever(void)
{
    int value = 0;
    int is_done = 0;
    MPI_Request none = MPI_REQUEST_NULL;
    while (MPI_Test(&none, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS) {
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &value, MPI_STATUS_IGNORE);
        usleep(100);
    }
}

/* The requests are complete from the start, so that for a while only polls make progress. */
static void test_slowly(void)
{
    enum {
        COUNT = 40
    };
    int is_done = 0;
    MPI_Request requests[COUNT];
    for (int i = 0; i < COUNT; i++) {
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        usleep(10000);
        MPI_Test(&requests[i], &is_done, MPI_STATUS_IGNORE);
    }
}

int main(int count, char **arguments)
{
    int rank = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Recv(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* RECEIVE */
    } else if (strcmp(arguments[1], "SEGV") == 0) {
        *nowhere = 1; /* CRASH */
    } else if (strcmp(arguments[1], "ABRT") == 0) {
        abort(); /* ABORT */
    } else {
        test_slowly();
        test_for_ever();
    }
    return MPI_Finalize();
}
