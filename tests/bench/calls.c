/* Usage: calls OPERATION... Times MPI calls on one rank, and a call of the simulated driver. */
#define UNW_LOCAL_ONLY
#include "timing.h"

#include <cuda.h>
#include <libunwind.h>
#include <mpi.h>
#include <string.h>

enum {
    ROUNDS = 50000,
    OFFSETS = 1024,
    NEW_SITES = 256
};

static double input[OFFSETS];
static double output[MOST_COUNT];
static void *frames[40];
static MPI_Request pending;
static MPI_Request requests[2];
static MPI_Status statuses[2];
static _Thread_local int answer;
static unsigned calls;

/* In no order that the recorder could learn. */
static int any_count(void)
{
    calls = calls * 1664525 + 1013904223;
    return 1 + (int)(calls >> 24) % MOST_COUNT;
}

#define EXCHANGE                                                                                             \
    MPI_Irecv(output, count, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[0]);                                \
    MPI_Isend(input, count, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[1]);                                 \
    MPI_Waitall(2, requests, statuses)

OPERATION(unwind, unw_backtrace(frames, sizeof frames / sizeof *frames))
OPERATION(allreduce, MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
OPERATION(fresh, MPI_Allreduce(&input[calls++ % OFFSETS], output, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
OPERATION(shuffled, MPI_Allreduce(input, output, any_count(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
OPERATION(exchange, EXCHANGE)
OPERATION(first, FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM,
                                                                MPI_COMM_WORLD)))))
OPERATION(poll, MPI_Test(&pending, &answer, MPI_STATUS_IGNORE))
OPERATION(driver, cuDriverGetVersion(&answer))
OPERATION(rank, MPI_Comm_rank(MPI_COMM_WORLD, &answer))

int main(int argc, char **argv)
{
    static const struct operation operations[] = {{"unwind", unwind, SITES, ROUNDS, 0},
                                                  {"allreduce", allreduce, SITES, ROUNDS, 0},
                                                  {"wrapped", allreduce, SITES, ROUNDS, 0},
                                                  {"fresh", fresh, SITES, ROUNDS, 0},
                                                  {"first", first, NEW_SITES, 1, 0},
                                                  {"poll", poll, SITES, ROUNDS, 0},
                                                  {"driver", driver, SITES, ROUNDS, 0},
                                                  {"threads-1", rank, SITES, ROUNDS, 1},
                                                  {"threads-2", rank, SITES, ROUNDS, 2},
                                                  {"shuffled", shuffled, SITES, ROUNDS, 0},
                                                  {"exchange", exchange, 3 * SITES, ROUNDS / 3, 0}};

    /* MPI's own locks would slow the other operations. */
    int level = argc > 1 && strstr(argv[1], "threads") != NULL ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &answer);
    MPI_Irecv(input, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &pending);
    time_operations(operations, sizeof operations / sizeof *operations, argv + 1);
    MPI_Cancel(&pending);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
