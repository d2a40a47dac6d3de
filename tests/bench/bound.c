/*
 * Usage: bound ROUNDS finish|hang, on two ranks. Each round makes ten calls. Each rank then prints its pid,
 * its resident KiB, and by how many KiB its anonymous memory has grown since the first tenth of the rounds.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The ranks meet seldom, so that the run is quick even when they share a core. */
enum {
    MEETINGS = 20,
    OFFSETS = 4096,
    LATE_TAG = 99
};

static int input[OFFSETS];

static long status_kib(const char *field)
{
    char line[256];
    long kib = -1;
    FILE *file = fopen("/proc/self/status", "r");
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        kib = strncmp(line, field, strlen(field)) == 0 ? strtol(line + strlen(field), NULL, 10) : kib;
    }
    if (file == NULL || fclose(file) != 0 || kib < 0) {
        abort();
    }
    return kib;
}

static void work_alone(long round)
{
    int *sent = &input[round % OFFSETS];
    int tag = (int)(round % 8);
    int received = 0;
    int flag = 0;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_SELF, &requests[0]);
    for (int i = 0; i < 3; i++) {
        MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
    }
    MPI_Isend(sent, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    for (int i = 0; i < 4; i++) {
        MPI_Allreduce(sent, &received, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long rounds = strtol(argv[1], NULL, 10);
    int rank = 0;
    int late = 0;
    int token = 0;
    long early_kib = 0;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int meeting = 0; meeting < MEETINGS; meeting++) {
        if (meeting == MEETINGS / 10) {
            early_kib = status_kib("RssAnon:");
        }
        /* These are needed at the end, long after their blocks have been reused. */
        if (meeting == MEETINGS / 2) {
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
            MPI_Irecv(&late, 1, MPI_INT, 1 - rank, LATE_TAG, comm, &request);
        }
        MPI_Sendrecv_replace(&token, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        for (long round = 0; round < rounds / MEETINGS; round++) {
            work_alone(round);
        }
    }
    printf("%d %ld %ld\n", getpid(), status_kib("VmRSS:"), status_kib("RssAnon:") - early_kib);
    fflush(stdout);
    if (strcmp(argv[2], "finish") == 0) {
        MPI_Send(&token, 1, MPI_INT, 1 - rank, LATE_TAG, comm);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
