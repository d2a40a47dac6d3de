/* It stands before MPICH, which is never started, and which supplies the symbols that are never called. */
#include "pretend_mpi.h"

#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/utsname.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

enum {
    RANKS_PER_NODE = 8,
    THE_REQUEST = MPI_REQUEST_NULL + 1,
};

static int world_rank;
static int world_size;
static bool has_started;
static bool has_ended;
static bool hangs;

void pretend_to_be(int rank, int size)
{
    world_rank = rank;
    world_size = size;
}

void pretend_to_hang(void)
{
    hangs = true;
}

int uname(struct utsname *name)
{
    *name = (struct utsname){0};
    snprintf(name->nodename, sizeof name->nodename, "node%d", world_rank / RANKS_PER_NODE);
    return 0;
}

static MPI_Status from_the_left(void)
{
    return (MPI_Status){.MPI_SOURCE = (world_rank + world_size - 1) % world_size};
}

/* A function whose body is one expression, and which succeeds. */
#define PRETEND(name, effect, ...)                                                                           \
    int name(__VA_ARGS__)                                                                                    \
    {                                                                                                        \
        (void)(effect);                                                                                      \
        return MPI_SUCCESS;                                                                                  \
    }

/* clang-format off */
PRETEND(PMPI_Init, has_started = true, int *argc, char ***argv)
PRETEND(MPI_Init, has_started = true, int *argc, char ***argv)
PRETEND(MPI_Finalize, has_ended = true, void)
PRETEND(MPI_Allreduce, hangs && raise(SIGKILL), const void *sendbuf, void *recvbuf, int count,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
PRETEND(MPI_Recv, hangs && raise(SIGKILL), void *buf, int count, MPI_Datatype datatype, int source, int tag,
        MPI_Comm comm, MPI_Status *status)
PRETEND(MPI_Send, 0, const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
PRETEND(MPI_Sendrecv, *status = from_the_left(), const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
        int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
        MPI_Status *status)
PRETEND(MPI_Irecv, *request = THE_REQUEST, void *buf, int count, MPI_Datatype datatype, int source, int tag,
        MPI_Comm comm, MPI_Request *request)
PRETEND(MPI_Wait, (*request = MPI_REQUEST_NULL, *status = from_the_left()), MPI_Request *request,
        MPI_Status *status)

/* What the tracer asks. A communicator serves as its own group, and every datatype is an int. */
PRETEND(PMPI_Initialized, *flag = has_started, int *flag)
PRETEND(PMPI_Finalized, *flag = has_ended, int *flag)
PRETEND(PMPI_Comm_rank, *rank = comm == MPI_COMM_SELF ? 0 : world_rank, MPI_Comm comm, int *rank)
PRETEND(PMPI_Comm_test_inter, *flag = 0, MPI_Comm comm, int *flag)
PRETEND(PMPI_Comm_group, *group = comm, MPI_Comm comm, MPI_Group *group)
PRETEND(PMPI_Group_rank, PMPI_Comm_rank(group, rank), MPI_Group group, int *rank)
PRETEND(PMPI_Group_size, *size = group == MPI_COMM_SELF ? 1 : world_size, MPI_Group group, int *size)
PRETEND(PMPI_Group_free, *group = MPI_GROUP_NULL, MPI_Group *group)
PRETEND(PMPI_Topo_test, *status = MPI_UNDEFINED, MPI_Comm comm, int *status)
PRETEND(PMPI_Test_cancelled, *flag = 0, const MPI_Status *status, int *flag)
PRETEND(PMPI_Type_size_c, *size = sizeof(int), MPI_Datatype datatype, MPI_Count *size)
PRETEND(PMPI_Type_get_extent_c, (*lb = 0, *extent = sizeof(int)), MPI_Datatype datatype, MPI_Count *lb,
        MPI_Count *extent)
PRETEND(PMPI_Type_get_true_extent_c, PMPI_Type_get_extent_c(datatype, true_lb, true_extent),
        MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
/* clang-format on */

int PMPI_Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[])
{
    for (int i = 0; i < n; i++) {
        ranks2[i] = group1 == MPI_COMM_SELF ? world_rank : ranks1[i];
    }
    return MPI_SUCCESS;
}

int MPIX_Query_cuda_support(void)
{
    return 0;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
