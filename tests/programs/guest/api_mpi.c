#include "api.h"
#include "tests/programs/recorder/scenarios.h"

#include <mpi.h>

void api_call(void)
{
    int rank = 0;
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
}

void api_start(void)
{
    int provided = 0;
    OK(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided));
}

void api_end(void)
{
    OK(MPI_Finalize());
}

static void (*callback)(void);

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's type */
static void run(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)in;
    (void)in_out;
    (void)count;
    (void)type;
    callback();
}

void api_call_back(void (*function)(void))
{
    int numbers[2] = {0};
    MPI_Op operation = MPI_OP_NULL;
    callback = function;
    OK(MPI_Op_create(run, 1, &operation));
    OK(MPI_Reduce_local(&numbers[0], &numbers[1], 1, MPI_INT, operation));
}
