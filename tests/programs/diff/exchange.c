/* A halo exchange with the twin exchange.f90. An argument names the rank whose question comes first. */
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROWS = 4,
    MOST_RANKS = 8
};

struct record {
    double weight;
    int count;
};

static int rank;
static int size;

static void exchange_halos(MPI_Comm comm)
{
    static double grid[ROWS * ROWS];
    static double halo[ROWS];
    MPI_Datatype edge;
    MPI_Request requests[2];
    MPI_Type_vector(ROWS, 1, ROWS, MPI_DOUBLE, &edge);
    MPI_Type_commit(&edge);
    MPI_Irecv(halo, ROWS, MPI_DOUBLE, (rank + size - 1) % size, 1, comm, &requests[0]);
    MPI_Isend(grid, 1, edge, (rank + 1) % size, 1, comm, &requests[1]);
    for (int done = 0; !done;) {
        MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Type_free(&edge);
}

static void share_record(MPI_Comm comm)
{
    struct record record = {0};
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, count)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(&record, 1, type, 0, comm);
    MPI_Type_free(&type);
}

/* Each answer goes to whoever asked, so the order of the sends is the order of arrival. */
static void serve(MPI_Comm comm)
{
    int questions[MOST_RANKS];
    MPI_Request requests[MOST_RANKS];
    for (int i = 0; i < size - 1; i++) {
        MPI_Irecv(&questions[i], 1, MPI_INT, i + 1, 2, comm, &requests[i]);
    }
    for (int i = 0, index = 0; i < size - 1; i++) {
        MPI_Waitany(size - 1, requests, &index, MPI_STATUS_IGNORE);
        MPI_Send(&questions[index], 1, MPI_INT, index + 1, 3, comm);
    }
}

static void gather_in_batches(MPI_Comm comm)
{
    int questions[MOST_RANKS];
    int indices[MOST_RANKS];
    MPI_Request requests[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        MPI_Irecv(&questions[i], 1, MPI_INT, rank, i, comm, &requests[i]);
    }
    /* One batch, or as many as there are messages. */
    for (int i = 0, count = 0; i < size; i++) {
        MPI_Send(&rank, 1, MPI_INT, rank, i, comm);
        if (i == size - 1 || getenv("SMALL_BATCHES")) {
            MPI_Waitsome(size, requests, &count, indices, MPI_STATUSES_IGNORE);
        }
    }
    MPI_Waitall(size, requests, MPI_STATUSES_IGNORE);
}

/* The file is a turnstile that the trace does not see. */
static void ask(MPI_Comm comm, const char *first)
{
    int answer = 0;
    bool goes_first = first && rank == strtol(first, NULL, 10);
    while (first && !goes_first && access("answered", F_OK) != 0) {
        sched_yield();
    }
    MPI_Send(&rank, 1, MPI_INT, 0, 2, comm);
    MPI_Recv(&answer, 1, MPI_INT, 0, 3, comm, MPI_STATUS_IGNORE);
    if (goes_first) {
        close(creat("answered", S_IRUSR));
    }
}

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Comm comm;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    exchange_halos(comm);
    share_record(comm);
    if (rank == 0) {
        serve(comm);
    } else {
        ask(comm, argv[1]);
    }
    if (argv[1]) {
        gather_in_batches(comm);
    }
    float residual = 1;
    MPI_Op operation = getenv("WRONG_OPERATION") ? MPI_MAX : MPI_SUM;
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_FLOAT, operation, comm); /* SUM */
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Send(&rank, 1, MPI_INT, 0, -7, comm);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
