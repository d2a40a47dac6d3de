/* Threads that share a communicator, and make and free objects of their own, for ThreadSanitizer. */
#include "guest.h"

#include <mpi.h>

enum {
    WORKERS = 4,
    ROUNDS = 600
};

static MPI_Comm own[WORKERS];

static void exchange(int tag, MPI_Datatype type)
{
    int sent[2] = {0};
    int received[2] = {0};
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int is_done = 0;
    MPI_Irecv(received, 1, type, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests[0]);
    for (int i = 0; i < 3; i++) {
        MPI_Test(&requests[0], &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Isend(sent, 1, type, 0, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void *work(void *index)
{
    const int tag = (int)(uintptr_t)index;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Comm comm = MPI_COMM_NULL;
        int sum = 0;
        OK(MPI_Type_contiguous(2, MPI_INT, &type));
        OK(MPI_Type_commit(&type));
        exchange(tag, type);
        OK(MPI_Type_free(&type));
        OK(MPI_Comm_dup(own[tag], &comm));
        OK(MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comm));
        OK(MPI_Comm_free(&comm));
    }
    return NULL;
}

SCENARIO(works_in_a_crowd)
{
    int provided = 0;
    pthread_t threads[WORKERS];
    OK(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided));
    for (uintptr_t i = 0; i < WORKERS; i++) {
        OK(MPI_Comm_dup(MPI_COMM_WORLD, &own[i]));
        threads[i] = start(work, (void *)i);
    }
    for (size_t i = 0; i < WORKERS; i++) {
        join(threads[i]);
    }
    OK(MPI_Finalize());
}
