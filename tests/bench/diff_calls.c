/*
 * Usage: bench-diff-calls loop|random|distinct SEED CHANGES. Makes a million MPI calls: a short loop, a
 * random choice among a thousand, or all with other arguments. The changes take turns: an argument, a call
 * more, a call less.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLS = 1000000,
    LOOP_LENGTH = 12,
    VARIETY = 1000,
    MOST_TAGS = 30000,
};

static void make_call(long choice, int extra)
{
    static int data[CALLS / MOST_TAGS + 3];
    int count = (int)(1 + choice / MOST_TAGS) + extra;
    int tag = (int)(choice % MOST_TAGS);
    if (choice % 2) {
        MPI_Send(data, count, MPI_INT, MPI_PROC_NULL, tag, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, count, MPI_INT, MPI_PROC_NULL, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        return EXIT_FAILURE;
    }
    long changes = strtol(argv[3], NULL, 10);
    long made = 0;
    srand48(strtol(argv[2], NULL, 10));
    MPI_Init(NULL, NULL);
    for (long i = 0; i < CALLS; i++) {
        long choice = strcmp(argv[1], "random") == 0 ? lrand48() % VARIETY
                      : strcmp(argv[1], "loop") == 0 ? i % LOOP_LENGTH
                                                     : i;
        /* One in each equal part of the run, at a place that varies. */
        long kind = made < changes && i == made * (CALLS / changes) + made * made % VARIETY ? made++ % 3 : -1;
        if (kind == 1) {
            MPI_Barrier(MPI_COMM_WORLD);
        }
        if (kind != 2) {
            make_call(choice, kind == 0);
        }
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
